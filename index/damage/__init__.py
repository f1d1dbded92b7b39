"""Tell whether a file is damaged, and whether another file is its good copy."""
