"""The review page and the HTTP API. Only `listener` and `tokens` import without the web stack."""
