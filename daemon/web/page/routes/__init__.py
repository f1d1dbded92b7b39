"""The addresses that the page calls. They hold no logic of their own."""
