"""Case files and native calls in, validated cases out.

Start at `load.load_cases`. `document` parses a file, `matrix` expands each entry, and `entries` makes the cases from
the keys that `model` declares with the kinds of value in `fields`. `spelling` writes cases out again.
"""
