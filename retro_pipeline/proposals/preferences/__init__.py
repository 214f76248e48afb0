"""From what users say to the preferences that it shows."""
