"""The sweep: calls generated from the declarations, and the faults that they turn up. Start at `run`, then `search`."""
