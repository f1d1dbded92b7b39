"""Read the disk and the index into the values that the policy decides by."""
