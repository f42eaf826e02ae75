"""Copying bundles into a project. `catalog/` reads the copies, and needs none of this."""
