"""A loop's files: their names, the codec, LOOP.md and the registry."""
