"""Markdown from finished results."""
