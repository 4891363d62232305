"""Runs a finding's script as `python SCRIPT` would, and logs what it prints. Our package cannot be imported.

Usage: run_script.py SCRIPT LOG
"""

import json
import runpy
import signal
import sys
from pathlib import Path

SECONDS = 120

if __name__ == "__main__":
    sys.modules["conformance"] = None
    signal.alarm(SECONDS)
    with Path(sys.argv[2]).open("w", buffering=1) as log:

        def send(**message):
            log.write(json.dumps(message, default=str) + "\n")

        try:
            runpy.run_path(sys.argv[1], {"print": lambda *parts: send(printed=parts)}, "__main__")
        except Exception as error:
            send(error=f"{type(error).__name__}: {error}")
