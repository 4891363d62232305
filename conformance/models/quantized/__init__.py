"""Models that compute on grids. No noise can be measured there: one half that is rounded otherwise spreads everywhere.

`counterparts` pairs the tensors, `runtimes` holds two quantised sides to each other, and `losses` one to its floats.
"""
