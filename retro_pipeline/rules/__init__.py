"""Written rules: the files that each agent loads, their statements, and since when each has held."""
