"""A layer that makes several calls, such as a separable convolution, as a layer for each."""

from collections.abc import Iterator, Mapping
from typing import Any

from conformance.adapters import Composite
from conformance.core.errors import InvalidCase
from conformance.importers.geometry import geometric_call
from conformance.importers.keras_shapes import after_call
from conformance.importers.layer import Layer, PartialShape
from conformance.programs import catalog


def parts_of(composite: Composite, arguments: Mapping[str, Any], shape: PartialShape, dtype: str) -> Iterator[Layer]:
    """In order, each named for its part. Raises `InvalidCase` if one has no output to give to the next."""
    given: PartialShape | None = shape
    for name, whole in composite.parts(arguments).items():
        if given is None:
            raise InvalidCase(f"its settings do not fit an input of {list(shape)}")
        api = catalog.find_api(whole.api)[1]
        call, lacks = geometric_call(api, api.bind(whole), given, dtype)
        yield Layer(name, str(call), given, dtype, lacks=lacks)
        given = after_call(call, given)
