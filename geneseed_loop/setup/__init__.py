"""`loop setup` and `loop doctor`."""
