"""Runs findings' scripts, each in a child forked after one import of the framework. Our package cannot be imported.

Usage: run_scripts.py SCRIPTS.json OUTCOMES.json
"""

import ast
import json
import os
import runpy
import signal
import sys
from pathlib import Path

SECONDS = 60


def preload(script):
    """The imports and the environment, which are all that the scripts of one framework may share."""
    shared = [
        node
        for node in ast.parse(script).body
        if isinstance(node, ast.Import | ast.ImportFrom) or ast.unparse(node).startswith("os.environ[")
    ]
    exec(compile(ast.Module(shared, []), "imports", "exec"), {})


def outcome(script):
    """The arguments of each `print`, the error if one was raised, and the status of the process."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        signal.alarm(SECONDS)
        # Paddle's own handler allocates, and so hangs where a broken heap was the reason to abort.
        signal.signal(signal.SIGABRT, signal.SIG_DFL)

        def send(**message):
            os.write(writer, json.dumps(message, default=str).encode() + b"\n")

        try:
            # From a file, as MindSpore's compiler reads a function's source.
            path = Path(f"script_{os.getpid()}.py").resolve()
            path.write_text(script)
            runpy.run_path(str(path), {"print": lambda *parts: send(printed=parts)}, "__main__")
        except Exception as error:
            send(error=f"{type(error).__name__}: {error}")
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as lines:
        messages = [json.loads(line) for line in lines]
    return {
        "printed": [message["printed"] for message in messages if "printed" in message],
        "error": next((message["error"] for message in messages if "error" in message), None),
        "status": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]),
    }


if __name__ == "__main__":
    sys.modules["conformance"] = None
    scripts = json.loads(Path(sys.argv[1]).read_text())
    preload(scripts[0])
    Path(sys.argv[2]).write_text(json.dumps([outcome(script) for script in scripts]))
