"""Read-only views of a loop: its status, log, patch and audit."""
