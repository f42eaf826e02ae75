"""A diff in, findings out: one module for each rule.

Patterns are kept as strings, so that a call compiles only those that its diff needs.
"""
