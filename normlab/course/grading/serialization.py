"""Serialize test cases and outputs as JSON: exactly, portably, and without executing code."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from normlab.errors import require

MAX_VALUES = 100_000
TOO_MANY_VALUES = f"The function returns more than {MAX_VALUES:,} values: too many to check."
BASE64_DTYPES = ("float16", "float32", "float64", "complex64", "complex128")
# "int" has no width, so that the reader's numpy applies its own: Pyodide is 32-bit, and rejects
# wider integers as counts or indices.
LIST_DTYPES = ("bool", "int", "str", "int8", "int16", "uint8", "uint16", "uint32", "uint64")

type Case = tuple[Any, ...]  # a test case: the positional arguments of one call


def to_json(value: Any) -> str:
    """Serialize numbers, strings, arrays, tuples, lists and dicts. Other types raise `TypeError`.

    >>> from_json(to_json({"pair": (0.1, np.float32([1, np.nan]))}))
    {'pair': (0.1, array([ 1., nan], dtype=float32))}
    """
    return json.dumps(_encode_value(value), separators=(",", ":"), ensure_ascii=False)


def from_json(text: str) -> Any:
    """Invert `to_json`. Any other `text` either returns some value or raises `ValueError`."""
    try:
        return json.loads(text, object_hook=_decode_object)
    except (TypeError, LookupError, OverflowError, RecursionError) as error:
        raise ValueError("The text is not a value serialized by normlab.") from error


def to_serializable(value: Any) -> Any:
    """Convert `value` to the types that `to_json` accepts, such as a DataFrame to an array."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Mapping):
        return {to_serializable(key): to_serializable(item) for key, item in value.items()}
    if hasattr(value, "__array__") or isinstance(value, complex):
        array = np.asarray(value)
        require(array.size <= MAX_VALUES, TOO_MANY_VALUES)
        if _get_dtype_tag(array) in BASE64_DTYPES + LIST_DTYPES:
            return array[()]
        return to_serializable(array.astype(float) if array.dtype.kind == "f" else array.tolist())
    if isinstance(value, Number):
        return float(value)  # type: ignore[arg-type]
    if isinstance(value, str):  # a subclass
        return "".join(value)
    if isinstance(value, Iterable):
        items = [to_serializable(item) for item in islice(value, MAX_VALUES + 1)]
        require(len(items) <= MAX_VALUES, TOO_MANY_VALUES)
        if isinstance(value, set | frozenset):
            return sorted(items, key=str)
        return tuple(items) if isinstance(value, tuple) else items
    return repr(value)


def _get_dtype_tag(array: np.ndarray) -> str:
    if array.dtype.name in ("int32", "int64"):
        return "int"
    return "str" if array.dtype.kind == "U" else array.dtype.name


def _encode_value(value: Any) -> Any:
    """Return a JSON value. What JSON cannot represent becomes a `{tag: payload}` object."""
    value_type = type(value)
    if value is None or value_type in (bool, int, str):
        return value
    if value_type is float:
        return value if np.isfinite(value) else {"float": str(value)}
    if value_type is list:
        return [_encode_value(item) for item in value]
    if value_type is tuple:
        return {"tuple": _encode_value(list(value))}
    if value_type is dict:
        return {"dict": [[_encode_value(key), _encode_value(item)] for key, item in value.items()]}
    if value_type is np.ndarray or isinstance(value, np.generic):
        array = np.asarray(value)
        tag = _get_dtype_tag(array)
        if tag in BASE64_DTYPES:
            buffer = array.astype(array.dtype.newbyteorder("<")).tobytes()
            return {tag: [array.shape, b64encode(buffer).decode()]}
        if tag in LIST_DTYPES:
            return {tag: [array.shape, array.ravel().tolist()]}
    raise TypeError(f"Cannot serialize a value of type {value_type.__name__}.")


def _decode_object(tagged_object: dict[str, Any]) -> Any:
    [(tag, payload)] = tagged_object.items()
    if tag == "float":
        return float(payload)
    if tag == "tuple":
        return tuple(payload)
    if tag == "dict":
        return dict(payload)
    shape, data = payload
    if tag in BASE64_DTYPES:
        array = np.frombuffer(b64decode(data), np.dtype(tag).newbyteorder("<")).astype(tag)
    elif tag in LIST_DTYPES and all(isinstance(item, int | str) for item in data):
        item_size = max((len(str(item)) for item in data), default=0)  # numpy pads to the longest
        if len(data) * item_size > 100 * MAX_VALUES:
            raise ValueError(f"An array of {len(data)} items of length {item_size} is too large.")
        array = np.array(data, dtype=None if tag == "int" and data else tag)
    else:
        raise ValueError(f"Unknown tag {tag!r}, or invalid items.")
    return array.reshape(shape)[()]
