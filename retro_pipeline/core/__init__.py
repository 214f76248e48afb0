"""What every layer shares. Standard library only, so that hooks can import it in milliseconds."""
