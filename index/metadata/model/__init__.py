"""The facts that a file can hold, and when one fact says all that another does."""
