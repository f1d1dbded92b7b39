"""The plans that a person makes by looking at pictures, as on the review page."""
