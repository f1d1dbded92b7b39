"""The lists that the page shows, with their filters and pages."""
