"""The pictures that the page may show, and what it says about each."""
