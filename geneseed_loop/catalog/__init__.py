"""Bricks, templates and settings: what people write, read across the three origins."""
