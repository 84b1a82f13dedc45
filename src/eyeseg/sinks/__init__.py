"""One module for each output format. They all stream."""
