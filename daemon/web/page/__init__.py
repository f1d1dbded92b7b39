"""The server's side of the review page. Its routes are the page's own, and may change with it."""
