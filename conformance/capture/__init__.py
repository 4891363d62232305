"""Records the calls that a user's program makes. Start with `cases.capture`.

`plan` turns the declarations into a folder on the program's `PYTHONPATH`, `inside` is what then runs in the program,
and `cases` reads the log that it leaves.
"""
