"""The markers stand where secrets stood."""

API_KEY = "***API_KEY***"
PASSWORD = "***PASSWORD***"

# Where a secret starts and ends, and the marker for it.
Span = tuple[int, int, str]
