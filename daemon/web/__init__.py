"""The review page and the HTTP API. Only `errand` and `secret` import without the web stack."""
