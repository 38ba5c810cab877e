"""One module for each kind of file. Each yields tables that `tables.conversion` takes from there."""
