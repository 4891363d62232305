"""What a started framework has, to hold against what is declared."""

import re

from conformance.programs import catalog
from conformance.workers.describe import declared_parameters

OUT_OF_SCOPE = ("(?i)fractional", "(?i)lazy|separable|lstm|deform|backprop|atrous|_relu|_add")
LISTING = """
import re

WANTED = "pool|pad|cropping|resiz|upsampl|interpolate|reduce_window|conv([123]d|_?transpose|olution|_general|$)"

def main(modules):
    found = [(f"{module}.{name}", getattr(eval(module), name)) for module in modules for name in dir(eval(module))
             if re.search(WANTED, name, re.IGNORECASE) and not name.startswith("_")]
    return [name for name, value in found if callable(value)]
"""


def public_callables(session, modules, excluded=(), imports=""):
    """Whatever in these modules looks like one of our operators, and matches none of the excluded patterns."""
    names = session.evaluate(imports + LISTING, modules=modules)
    assert [pattern for pattern in excluded if not any(re.search(pattern, name) for name in names)] == []
    patterns = (*OUT_OF_SCOPE, *excluded)
    return {catalog.canonical_name(name) for name in names if not any(re.search(one, name) for one in patterns)}


def declared_signature(api):
    return [(one.name, one.default, one.keyword_only) for one in declared_parameters(api)]


def live_signature(session, api):
    return [(one["name"], one["default"], one["keyword_only"]) for one in session.signatures[api.name]["parameters"]]
