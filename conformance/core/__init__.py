"""The neutral operators: their parameters, geometry and conventions."""
