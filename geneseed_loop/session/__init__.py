"""The only writer: load, step, find facts, carry out effects, save."""
