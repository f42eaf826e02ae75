"""The ways in which code games its tests, one in each file. They read text, so they hold for any language.

A way that shows in one file gives a `Way` of `source.py`. One that compares functions with their tests gives `findings`
of a `Work`.
"""
