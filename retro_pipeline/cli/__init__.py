"""The retro command: turns a request into one call and prints the answer."""
