"""The git gate, and the hook through which a host asks it."""
