"""Each command as a function: the top of the Python API."""
