"""A user's live function or model, pickled for a worker."""

import contextlib
import io
import marshal
import pickle
import sys
from types import CodeType

import cloudpickle


def pickled(value: object, *, home_of: object = None) -> bytes:
    """With the module of `home_of` as it is now, if that can be pickled: the file may differ, or not be importable."""
    module = sys.modules.get(getattr(getattr(home_of, "func", home_of), "__module__", None) or "")
    if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
        cloudpickle.register_pickle_by_value(module)
        try:
            with contextlib.suppress(Exception):
                return _with_file_names(value)
        finally:
            cloudpickle.unregister_pickle_by_value(module)
    try:
        return _with_file_names(value)
    except Exception as error:
        raise pickle.PicklingError(f"{type(error).__name__}: {error}") from None


class _FileNamePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps the name of a function's file, which cloudpickle drops, so that an error can say where it arose."""

    def reducer_override(self, value: object) -> object:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _with_file_names(value: object) -> bytes:
    buffer = io.BytesIO()
    _FileNamePickler(buffer).dump(value)
    return buffer.getvalue()
