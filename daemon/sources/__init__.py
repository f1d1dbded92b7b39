"""Read zip and tar archives as folders, without unpacking them."""
