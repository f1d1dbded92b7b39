"""Put plans into words."""
