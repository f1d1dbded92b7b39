"""RAW files: their sensor data, and all else that they hold."""
