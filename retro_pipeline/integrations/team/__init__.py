"""Team mode: setting up, sharing sessions, moving a store, and servers for one machine."""
