"""Pure functions: records and arrays in, typed results out."""
