"""How files are laid out: their parts, their coded data, and their ends. Imports no decoder."""
