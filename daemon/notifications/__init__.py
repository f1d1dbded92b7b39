"""Tell people what the daemon has held, and of trouble: on the desktop, or through Apprise."""
