"""Tools for plain folders of pictures. They need no daemon, and only read."""
