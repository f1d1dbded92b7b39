"""Each module here has a `READER`, and is found by being here."""
