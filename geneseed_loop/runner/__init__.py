"""`loop run`: the engine drives, and a fresh agent works each node."""
