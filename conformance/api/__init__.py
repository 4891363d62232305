"""The functions that `import conformance` offers, a module each. They check their arguments, and wrap the results."""
