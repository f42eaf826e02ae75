"""All that knows git: running it, snapshots, diffs, commits and history."""
