"""One module for each table. It has `contests(scale)`, or else its own `table(scale)`."""
