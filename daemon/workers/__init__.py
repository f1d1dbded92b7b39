"""The other processes: workers for jobs, and supervised children."""
