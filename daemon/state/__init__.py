"""The state folder, opened."""
