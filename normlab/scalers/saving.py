"""Save and load fitted scalers as JSON. The round trip is bit-exact, and loading runs no code."""

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from normlab.errors import UserError, require
from normlab.scalers._engine.base import Scaler
from normlab.scalers.chain import Chain, Unscaled
from normlab.scalers.registry import SCALERS

FORMAT_NAME = "normlab scaler"
FORMAT_VERSION = 1
ARRAY_DTYPES = {"float64": np.float64, "int64": np.int64, "object": object}

type StrPath = str | os.PathLike[str]


def save_scaler(scaler: Scaler, path: StrPath, *, overwrite: bool = False) -> None:
    """Write a fitted scaler to a JSON file.

    Parameters
    ----------
    scaler : Scaler
        One of normlab's scalers, or a chain of them. Use pickle for a custom class.
    path : str or path-like
    overwrite : bool, default=False
        Replace any file at `path`. By default only a saved scaler is replaced.
    """
    write_scaler_file(path, {"scaler": serialize_scaler(scaler)}, overwrite=overwrite)


def load_scaler(path: StrPath) -> Scaler:
    """Return the fitted scaler in a JSON file.

    Parameters
    ----------
    path : str or path-like
        A file from `save_scaler` or `normlab scale --save`. Any other raises `UserError`.
    """
    return deserialize_scaler(read_scaler_file(path)["scaler"])


def write_scaler_file(
    path: StrPath, sections: Mapping[str, Any], *, overwrite: bool = False
) -> None:
    """Write the serialized `sections["scaler"]` and any other sections, with a checksum."""
    from normlab._utils.files import expand_user, write_file  # unavailable in browser pages

    if not overwrite and expand_user(path).is_file():
        try:
            read_scaler_file(path)
        except UserError:
            raise UserError(
                f"{path} exists, and is not a scaler that this normlab saved. Choose another "
                "name, or allow overwriting (overwrite=True, or --overwrite)."
            ) from None
    content = {"format": FORMAT_NAME, "version": FORMAT_VERSION, **sections}
    content["checksum"] = _compute_checksum(content)
    try:
        write_file(expand_user(path), json.dumps(content, indent=1, allow_nan=False) + "\n")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None


def read_scaler_file(path: StrPath) -> dict[str, Any]:
    """Return the sections that `write_scaler_file` wrote."""
    corruption_error = UserError(f"{path} is damaged, or was edited. Save the scaler again.")
    try:
        text = Path(os.path.expanduser(path)).read_bytes()  # noqa: PTH111 - allows ~draft.json
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        content = json.loads(text)
    except ValueError, RecursionError:
        if FORMAT_NAME.encode() in text[:100]:
            raise corruption_error from None
        content = None
    require(
        isinstance(content, dict) and content.get("format") == FORMAT_NAME,
        f"{path} is not a saved scaler. Use a file from save_scaler or `normlab scale --save`.",
    )
    if isinstance(version := content.get("version"), int) and version > FORMAT_VERSION:
        raise UserError(
            f"{path} is from a newer normlab: its format version is {version}, and the maximum "
            f"supported is {FORMAT_VERSION}. Upgrade normlab."
        )
    if content.pop("checksum", None) != _compute_checksum(content) or "scaler" not in content:
        raise corruption_error
    return {key: section for key, section in content.items() if key not in ("format", "version")}


def serialize_scaler(scaler: Scaler) -> dict[str, Any]:
    """Convert a fitted scaler to a JSON-compatible dict.

    >>> from normlab import make_scaler
    >>> record = serialize_scaler(make_scaler("robust").fit([[1], [2], [5]]))
    >>> record["name"], record["fitted"]["center_"]
    ('robust', {'float64': [2.0]})
    >>> deserialize_scaler(record).transform([[4]])
    array([[1.]])
    """
    if isinstance(scaler, Scaler) and scaler.requires_fit:
        scaler._check_is_fitted()
    return _encode_scaler(scaler)


def deserialize_scaler(record: Mapping[str, Any]) -> Scaler:
    """Invert `serialize_scaler`."""
    classes = _get_scaler_classes()
    try:
        name = record["name"]
        require(name in classes, f"This normlab has no scaler {name!r}. Upgrade normlab.")
        scaler = classes[name](**_decode_value({"dict": record["parameters"]}))
        fitted = _decode_value({"dict": record["fitted"]})
        scaler.__dict__.update({key: fitted[key] for key in fitted if key.endswith("_")})
        if record["output"]:
            scaler._sklearn_output_config = {"transform": record["output"]}
    except UserError:
        raise
    except AttributeError, LookupError, TypeError, ValueError:
        raise UserError("The saved scaler is damaged. Save it again.") from None
    return scaler


def _get_scaler_classes() -> dict[str, type[Scaler]]:
    return SCALERS | {"none": Unscaled, "chain": Chain}


def _compute_checksum(content: Mapping[str, Any]) -> str:
    """Hash a canonical form, so that whitespace, key order and 1 versus 1.0 do not matter."""
    canonical = json.loads(json.dumps(content), parse_int=float)
    return sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()


def _encode_scaler(scaler: Scaler) -> dict[str, Any]:
    names = [name for name, cls in _get_scaler_classes().items() if type(scaler) is cls]
    require(
        names, f"Only normlab's scalers can be saved as JSON. Pickle a {type(scaler).__name__}."
    )
    scaler._check_parameters()
    parameters = {name: getattr(scaler, name) for name in scaler._get_parameter_names()}
    return {
        "name": names[0],
        "parameters": _encode_value(parameters)["dict"],
        "output": getattr(scaler, "_sklearn_output_config", {}).get("transform"),
        "fitted": _encode_value(scaler._get_fitted_attributes())["dict"],
    }


def _encode_value(value: Any) -> Any:
    """Encode a type that JSON lacks as {tag: content}, and a non-finite float as a string."""
    if isinstance(value, Scaler):
        return {"scaler": _encode_scaler(value)}
    if isinstance(value, dict):
        return {"dict": {key: _encode_value(item) for key, item in value.items()}}
    if isinstance(value, tuple):
        return {"tuple": _encode_value(list(value))}
    if isinstance(value, list):
        return [_encode_value(item) for item in value]
    if isinstance(value, np.ndarray):
        tag = {"f": "float64", "i": "int64", "u": "int64"}.get(value.dtype.kind, "object")
        elements = value.astype(object)
        if tag == "float64":
            is_non_finite = ~np.isfinite(value)
            elements[is_non_finite] = value[is_non_finite].astype(str).tolist()
        return {tag: elements.tolist()}
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    return value


def _decode_value(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "scaler":
        return deserialize_scaler(content)
    if tag == "dict":
        return {key: _decode_value(item) for key, item in content.items()}
    return tuple(content) if tag == "tuple" else np.array(content, object).astype(ARRAY_DTYPES[tag])
