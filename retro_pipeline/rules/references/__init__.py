"""Dead references: the paths, scripts, commands and skills that the instructions name and that do not exist."""
