"""The upgrade gate: record what frameworks do in a baseline, and fail when that changes.

Start with `running` (the commands `baseline` and `check`) and `diff`. `baseline` is what is kept of a run and
`baseline_file` its text; `compare` finds the changes, `grouping` arranges them, and `reports` shows them.
`pytest_items` is the gate in pytest.
"""
