"""A diff in, findings out. `rules/` has one file for each rule, and `languages/` one for each language.

Patterns are kept as strings, so that a call compiles only those that its diff needs.
"""
