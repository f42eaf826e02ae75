"""The facts that the engine asks for: one module for each kind of `Need`."""
