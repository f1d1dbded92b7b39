"""Folders and people: settings, watching, the policy, the quarantine, the log and the CLI."""
