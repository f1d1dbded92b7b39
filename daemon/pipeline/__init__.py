"""The running daemon: watch, scan, settle, read and queue."""
