"""Find the crops and edits that hashes miss, with a neural network. Needs the `semantic` extra."""
