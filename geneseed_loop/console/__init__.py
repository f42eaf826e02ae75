"""The web console: every loop of this user, and a verdict in a few clicks."""
