"""The only code that changes a user's files, and its records."""
