"""What a run leaves behind: the records of `results.jsonl`, in memory and on disk.

Start with `records`, which is the format. `recorder` writes a run, `reading` reads one back, and `store` holds one.
"""
