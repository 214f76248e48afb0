"""How many sessions the analyses look back on. With a bound, cost grows linearly with the history."""

# A batch's patterns, recurring issues and due learnings reach this many sessions back, so cost grows linearly.
LOOK_BACK = 300

TREND_LOOK_BACK = 1000  # sessions
