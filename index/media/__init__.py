"""The kinds of media, and what can be done with a file of each kind."""
