"""Take a drive into the library: what it has that the library lacks, and copying that in."""
