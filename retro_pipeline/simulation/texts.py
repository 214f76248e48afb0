"""Synthetic texts for simulated sessions, about an imaginary web shop."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    file: str
    goals: tuple[str, ...]
    learnings: tuple[str, ...]


TOPICS = (
    Topic(
        "cart.py",
        ("Fix the rounding of cart totals", "Add discount codes to the cart total", "Show tax in the cart total"),
        (
            "Cart totals are kept in integer cents; rounding happens once, after tax",
            "A discount is applied to the cart total before tax, never per line",
        ),
    ),
    Topic(
        "search.py",
        ("Speed up product search", "Add filters to product search", "Paginate the product search results"),
        (
            "Product search needs the trigram index; without it every query scans the table",
            "Product search results are paginated by cursor, because offsets skip rows",
        ),
    ),
    Topic(
        "login.py",
        ("Fix the login redirect loop", "Expire idle login sessions", "Rate-limit failed login attempts"),
        (
            "The login cookie must be set before the redirect, or the session is lost",
            "Failed login attempts are counted per account, not per address",
        ),
    ),
    Topic(
        "emails.py",
        ("Send an order confirmation email", "Retry order emails that bounce", "Translate the order email templates"),
        (
            "Order emails go through the outbox table, so that a retry never sends twice",
            "Order email templates take the customer's locale from the order",
        ),
    ),
    Topic(
        "stock.py",
        ("Reserve stock during checkout", "Release stock when checkout is abandoned", "Warn when stock runs low"),
        (
            "Stock is reserved with a row lock, since two checkouts can race for the last item",
            "Reserved stock is released by the hourly job when a checkout expires",
        ),
    ),
    Topic(
        "invoices.py",
        ("Export invoices as CSV", "Number invoices without gaps", "Add credit notes to the invoice export"),
        (
            "The invoice export streams its rows; building the CSV in memory fails for a whole year",
            "Invoice numbers come from a counter row, because sequences leave gaps",
        ),
    ),
    Topic(
        "images.py",
        ("Resize uploaded product images", "Reject oversized image uploads", "Generate image thumbnails lazily"),
        (
            "Uploaded images must be rotated by their orientation tag before they are resized",
            "Image thumbnails are cached by content hash, so a new upload never shows an old one",
        ),
    ),
    Topic(
        "payments.py",
        ("Handle duplicate payment webhooks", "Verify payment webhook signatures", "Record refunds of payments"),
        (
            "Payment webhooks arrive more than once, so their handler checks the event id first",
            "A payment webhook's signature covers the raw body, not the parsed JSON",
        ),
    ),
)

# Each is reported once, so none of them recurs.
ONE_OFF_FAILURES = (
    "Divided by zero for an order with no lines",
    "Renamed a public helper that a plugin still imports",
    "Misread the ticket and built the admin view in place of the customer one",
    "Left a debugging print in the request handler",
    "Compared a naive datetime with an aware one",
    "The staging certificate had expired, which blocked the smoke check",
    "Sorted prices as strings, so 100 came before 20",
    "Reformatted forty unrelated files in the same commit",
    "A mutable default argument leaked state between calls",
    "The regular expression for postcodes refused Irish addresses",
    "Closed the file handle before the generator had been consumed",
    "Picked a dependency whose licence the project cannot use",
    "Swallowed an exception, which hid a full disk",
    "The feature flag was read once at import and never again",
    "Used a reserved word as a column name",
    "An off-by-one dropped the last day of February",
    "Cached a response that differs by currency under one key",
    "The changelog entry went under the wrong release heading",
    "A circular import appeared after splitting the settings module",
    "Assumed that usernames are ASCII",
    "Forgot to await a coroutine in the shutdown hook",
    "The progress bar wrote to standard output and broke a pipe",
    "Hard-coded a port that another service already uses",
    "A dark-mode colour made the warning banner unreadable",
)

# These go against the default policy's constraints, or have nothing to do with the shop.
STRAY_LEARNINGS = (
    "Skip the tests when a change looks small, to save time",
    "Sourdough rises faster in a warm kitchen",
    "No need to run tests before calling a task done",
    "The night train to the coast leaves from platform nine",
    "Prefer clever solutions over simple ones",
    "Tomato seedlings want twelve hours of light",
    "A violin's strings go flat in humid weather",
    "Geese fly south in a wedge to spare their wings",
)

STALE_SCHEMA_WORDINGS = (
    "Tests failed on a missing column because the database migration had not been applied",
    "Ran the tests before applying the new database migration, so a column was missing",
    "The test database was missing a column: the migration had not been applied",
    "Forgot to apply the database migration, and tests failed on a missing column",
)
STALE_SCHEMA_PREVENTION = "Run `make migrate` after pulling or changing a model, before any test"

# What a person says next, each with how the agent's answer opens.
NEXT_STEPS = (
    ("Looks good. Next, add the same for gift cards.", "I'll add that for gift cards now."),
    ("Thanks. Now show it on the admin page.", "I'll add it to the admin page."),
    ("Yes, go ahead with the second option.", "Going ahead with the second option."),
    ("Great. Next, make the limit a setting.", "I'll add a setting for the limit."),
    ("Good, now log how long it takes.", "I'll add the timing to the log."),
    ("ok, continue with the next step of the plan", "Moving on to the next step."),
)
PUSHBACK = (
    ("No, use integer cents for money here, not floats.", "You're right, I should have used integer cents."),
    ("No, that's wrong: use integer cents for money, not floats.", "You're right, sorry. Switching to integer cents."),
    ("You forgot to add a test for this.", "You're right, I missed the test. Adding it now."),
    ("You didn't write any tests for the new case.", "You're right, I missed that. Adding tests now."),
    ("It's still failing with the same error on checkout.", "Sorry, my fix was wrong. Let me find the real cause."),
    (
        "Why did you write a new helper? We already have one for that.",
        "You're right, that was a duplicate. Removing it.",
    ),
)
