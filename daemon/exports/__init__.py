"""What other programs know of their pictures. Each program is one module in `programs`."""
