"""Programs: what a target runs, and its source text.

Start at `program.Program`. `translation` turns an operation into one native call and back, `direct` adds transposes
and reshapes, and `recipe_search` combines several calls. `printer` writes a program as Python, and `scripts` makes a
file of that. `catalog` and `routes` list what can run one.
"""
