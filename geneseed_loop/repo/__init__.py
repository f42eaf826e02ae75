"""Git and disk."""
