"""The rules for which file may move. They read neither the disk nor the index."""
