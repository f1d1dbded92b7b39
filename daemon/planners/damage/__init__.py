"""Find the damaged files of a library, and their good copies."""
