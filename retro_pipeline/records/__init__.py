"""The shapes of the data: input records, the policy, and each table of the store."""
