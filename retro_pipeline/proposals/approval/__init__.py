"""A person's decisions on proposals: what each writes, the journal, and undoing."""
