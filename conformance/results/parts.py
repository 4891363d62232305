"""What all records are made of."""

import msgspec

Cell = int | float | str
"""A number, or "nan", "inf" or "-inf"."""


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that stands inside a record."""


class Record(Part, frozen=True, tag_field="type", tag=lambda name: name.removesuffix("Record").lower()):
    """One line. Its `type` is its class's name without "Record", so these names are part of the format."""
