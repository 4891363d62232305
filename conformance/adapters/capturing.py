"""What `conformance capture` must know of a framework, beyond its APIs."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Capturing:
    packages: Sequence[str]
    """The top-level packages that make up the framework. A call's origin is the innermost frame outside them."""
    _: KW_ONLY
    methods: Sequence[str] = ("__call__",)
    """A layer is computed by the first of these that it has."""
    reads_attributes: bool = False
    """A layer keeps its constructor's arguments under their own names. Otherwise constructors are watched."""
    other_settings: Sequence[str] = ()
    """Where they are watched: attributes that hold an argument under another name. A change to one is noticed."""
    neighbours: Sequence[str] = ()
    """Modules beside those of the APIs. Calls to what is named like a pool or a convolution there are listed too."""
    opaque: Mapping[str, str] = field(default_factory=dict)
    """Functions and methods that run or load code whose calls Python does not see, each with the words that say so."""
    reductions: Mapping[str, str] = field(default_factory=dict)
    """Means and maxima that take a tensor and then axes, each with the adaptive pool that it is over spatial ones."""
    compilers: Sequence[str] = ()
    """Modules that know functions by their identity. `Hooks.introduce` is called again once one has been imported."""
    untouched: Sequence[str] = ()
    """Starts of names under which nothing is replaced, because compilers compare what is there by identity."""
    hooks: Path | None = None
    """A stand-alone file of optional functions; see `conformance.capture.inside.hooks.Hooks`."""
