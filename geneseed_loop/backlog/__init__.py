"""`loop run --tasks`: each task of a file as a loop of its own, several at a time."""
