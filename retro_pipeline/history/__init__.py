"""What happened: reading the input files, and the sessions, failures and learnings that they tell of."""
