"""Turns cases and values in Python into the text and the arrays that the case reader takes."""

import hashlib
import io
import json
import numbers
import os
from pathlib import Path
from typing import Any, Callable, Mapping, Optional, Union

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error

Array = NDArray[np.float64]
PathLike = Union[str, "os.PathLike[str]"]
Case = Union[PathLike, Mapping[str, Any]]
# Keeps the .npy bytes of the array at a key, and returns the name for {file: NAME}.
Keeper = Callable[[str, bytes], str]

# An array under one of these keys is a list of numbers, and not a field value.
LISTS = {"at", "axis", "cells", "centre", "fine", "from", "origin", "series", "size", "times", "to",
         "widths"}
# So is one with up to three entries under these, which may be vectors.
VECTORS = {"coriolis", "force", "offset", "stress", "velocity"}
NAMES = {"fields", "parameters", "scalars"}
NAMED_AXES = ("z", "z_faces", "y", "y_faces", "x", "x_faces")
DEEPEST = 64


def numbers_of(value: Any, what: str) -> Array:
    """An array of doubles in C order, with x last and coordinates rising if its axes have names."""
    axes = [axis for axis in NAMED_AXES if axis in getattr(value, "dims", ())]
    if axes:
        placed = [axis for axis in axes if axis in getattr(value, "coords", ())]
        value = (value.sortby(placed) if placed else value).transpose(..., *axes)
    try:
        array = np.asanyarray(value)
    except (TypeError, ValueError) as error:
        raise Error(f"{what} is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise Error(f"{what} holds values of type {array.dtype}, but must hold real numbers.")
    return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan), order="C")


def _is_list(array: Array, path: list[str]) -> bool:
    outer, key = ["", "", *path][-2:]
    if outer in NAMES or (outer, key) == ("melting", "at"):
        return False
    if key in LISTS or outer == "probes" or (outer == "at" and array.ndim == 1):
        return True
    is_vector = key in VECTORS or outer == "buoyancy" or path == ["flow", "initial"]
    return is_vector and array.ndim == 1 and array.size <= 3


def _plain(value: Any, path: list[str], keep: Keeper) -> Any:
    """The value in the types of JSON."""
    key = ".".join(path)
    if len(path) > DEEPEST:
        raise Error(f"the case is nested over {DEEPEST} levels deep, the limit.")
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, Mapping):
        return {str(name): _plain(entry, [*path, str(name)], keep) for name, entry in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [_plain(entry, [*path, str(n)], keep) for n, entry in enumerate(value)]
    if not hasattr(value, "__array__"):
        raise Error(f"{key} is of type {type(value).__name__}, but a case holds only numbers, "
                    "text, lists, dicts and arrays.")
    array = numbers_of(value, key)
    if array.ndim == 0 or _is_list(array, path):
        return array.tolist()
    npy = io.BytesIO()
    np.save(npy, array)
    name = keep(key, npy.getvalue())
    return name if "file" in path[-2:] else {"file": name}


def _text(value: Any, path: list[str], keep: Keeper) -> str:
    """JSON, which is YAML too."""
    text = json.dumps(_plain(value, path, keep), ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()


def path_of(value: Any, what: str) -> bytes:
    if not isinstance(value, (str, os.PathLike)) or b"\0" in os.fsencode(value) or value == "":
        raise Error(f"{what} is {value!r:.60}, but must be a path.")
    return os.fsencode(value)


def text_of(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise Error(f"{what} is {value!r:.60}, but must be text.")
    return value.encode(errors="backslashreplace").decode()


def device_of(name: Any) -> _core.Device:
    devices = {"auto": _core.Device.auto, "cpu": _core.Device.cpu, "gpu": _core.Device.gpu}
    if not isinstance(name, str) or name.lower() not in devices:
        raise Error(f"device is {name!r:.60}, but must be 'auto', 'cpu' or 'gpu'.")
    return devices[name.lower()]


def edited(draft: _core.Draft, changes: Optional[Mapping[str, Any]],
           keep: Optional[Keeper] = None) -> _core.Draft:
    """A copy with these keys set. Arrays stay in memory, unless there is another way to `keep`."""
    if not isinstance(changes, (Mapping, type(None))):
        raise Error(f"set is {changes!r:.60}, but must be a dict such as {{'parameters.k': 2}}.")
    copy = draft.copy()

    def hold(key: str, npy: bytes) -> str:
        copy.hold_array(_array_name(key), npy)
        return _array_name(key)

    for key, value in (changes or {}).items():
        if "=" in text_of(key, "a key"):
            raise Error(f"the key {key!r} holds '='. Give the value apart from it.")
        path = key.replace("]", "").replace("[", ".").split(".")
        copy.set(f"{text_of(key, 'a key')}={_text(value, path, keep or hold)}")
    return copy


def _array_name(key: str) -> str:
    return text_of(f"<the array of {key}>", "a key")


def draft_of(case: Case, changes: Optional[Mapping[str, Any]],
             keep: Optional[Keeper] = None) -> _core.Draft:
    if isinstance(case, (str, os.PathLike)):
        return edited(_core.Draft(path_of(case, "the case")), changes, keep)
    if not isinstance(case, Mapping):
        raise Error(f"the case is {case!r:.60}, but must be a path or a dict.")
    arrays: dict[str, bytes] = {}

    def hold(key: str, npy: bytes) -> str:
        arrays[_array_name(key)] = npy
        return _array_name(key)

    draft = _core.Draft(_text(case, [], keep or hold), "case")
    for name, npy in arrays.items():
        draft.hold_array(name, npy)
    return edited(draft, changes, keep)


def saved(folder: Path, key: str, content: bytes, suffix: str) -> str:
    """The name follows from the content, so that no file replaces another."""
    file = folder.absolute() / "arrays" / (hashlib.sha256(content).hexdigest()[:16] + suffix)
    try:
        if not file.exists() or file.read_bytes() != content:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
    except OSError as error:
        raise Error(f"cannot write the data of {key} to {file}: {error.strerror}", 4) from None
    return str(file)


def with_saved_tables(value: Any, folder: Path, key: str = "") -> Any:
    """A checked case with copies of its tables of cells. Those of an import are temporary."""
    if isinstance(value, Mapping):
        return {name: with_saved_tables(entry, folder, name) for name, entry in value.items()}
    if isinstance(value, (list, tuple)):
        return [with_saved_tables(entry, folder) for entry in value]
    if key == "cells" and isinstance(value, (str, os.PathLike)) and Path(value).is_file():
        return saved(folder, key, Path(value).read_bytes(), Path(value).suffix)
    return value
