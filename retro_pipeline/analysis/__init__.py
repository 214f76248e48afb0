"""Pure statistics: rows and arrays in, typed results out."""
