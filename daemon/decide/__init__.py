"""From a file to a plan, and the gate that carries a plan out."""
