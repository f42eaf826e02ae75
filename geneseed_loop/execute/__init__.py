"""The one way to run someone else's program: a `Job` in, an `Ending` out."""
