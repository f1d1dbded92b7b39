"""Decide which files stay and which may go, and prove it. Every command comes through here."""
