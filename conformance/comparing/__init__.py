"""Whether two answers are the same. Nothing else in the package decides that.

`answers.compare` is the comparison, within the `bounds` that rounding allows. `recorded` applies it to what results
and baselines keep of an answer, and `pairs` to two targets of a stored run.
"""
