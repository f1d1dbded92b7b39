"""The work that the daemon has waiting, one queue for each kind."""
