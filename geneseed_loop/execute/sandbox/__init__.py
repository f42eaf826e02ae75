"""Holding a job to its `Fence`: with Landlock on Linux, and with Seatbelt on macOS."""
