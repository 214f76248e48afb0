"""One module per input format: files in, session records out."""
