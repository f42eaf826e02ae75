"""Writing a finished loop as a branch for review, and its pull request."""
