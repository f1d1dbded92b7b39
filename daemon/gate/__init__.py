"""The plan, and the one place that checks it again and carries it out."""
