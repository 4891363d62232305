"""The words of a refusal by an exporter or a runtime.

Workers load this file by path, so it keeps to Python 3.9 and the standard library.
"""

import re

_DIAGNOSTIC = re.compile(r"\.py:\d+:\d+: error: (.+)")
_LOGGED_ERROR = re.compile(r"^.*\bERROR\b[\]:]*\s*(.+)$", re.MULTILINE)
_STACK = re.compile(r"\n-+\n- C\+\+ Call Stack|\nStack trace:|\nOriginal traceback:")


def without_traces(message: str) -> str:
    """A compiler's diagnostics come with the stack of our own worker, and some errors end with a stack too."""
    diagnostics = dict.fromkeys(_DIAGNOSTIC.findall(message))
    return "; ".join(diagnostics) or _STACK.split(message)[0].strip()


def logged_errors(log: str) -> list[str]:
    """Each once. Some steps only log why they fail, and then exit."""
    return list(dict.fromkeys(_LOGGED_ERROR.findall(log)))
