"""The public Python classes and functions, and the operations that span every feature."""
