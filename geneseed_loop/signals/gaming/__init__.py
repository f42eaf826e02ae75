"""The ways in which code games its tests, one in each file. They read text, so they hold for any language."""
