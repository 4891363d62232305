"""Turns an operation into native calls and back, and calls into source text.

Start at `translation`, which does so for one call. `direct` adds transposes and reshapes, and `recipe_search` combines
several calls. Both give a `plan.Plan`, which `code` writes as Python. `catalog` and `routes` list what can run one.
"""
