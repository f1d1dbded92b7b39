"""Each module works out what one command would do, and returns that as a plan."""
