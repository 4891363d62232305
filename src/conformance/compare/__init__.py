"""Pure functions that compare: answers, signatures, runs."""
