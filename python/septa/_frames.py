"""The frames of a run as one lazy Dataset.

VTK's own readers load whole files, and would be a large dependency. Septa's frames are plain: each
array is base64 of its length and its doubles, on a line of its own.
"""

import base64
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from ._errors import Error
from ._result import AXES, coordinates_of, dimensions_of

UNREADABLE = (OSError, KeyError, ValueError, ElementTree.ParseError)


class Piece:
    """A .vtr file, and where each of its arrays lies."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.places: dict[str, tuple[int, int]] = {}
        self.components: dict[str, int] = {}
        with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as text:
            self.order = ">" if b"BigEndian" in text[:200] else "<"
            end = text.find(b"<CellData")
            while (start := text.find(b"<DataArray", end)) >= 0:
                first = text.find(b">", start) + 1
                tag = ElementTree.fromstring(text[start:first] + b"</DataArray>").attrib
                size = 8 + int(np.frombuffer(base64.b64decode(text[first:first + 12])[:8],
                                             self.order + "u8")[0])
                end = first + (size + 2) // 3 * 4
                self.places[tag["Name"]] = (first, end)
                self.components[tag["Name"]] = int(tag["NumberOfComponents"])

    def read(self, name: str) -> NDArray[np.float64]:
        first, end = self.places[name]
        with self.file.open("rb") as stream:
            stream.seek(first)
            return np.frombuffer(base64.b64decode(stream.read(end - first)), self.order + "f8")[1:]


def pieces_of(frame: Path) -> list[Piece]:
    """A run on several ranks writes a piece for each."""
    if frame.suffix != ".pvtr":
        return [Piece(frame)]
    return [Piece(frame.parent / piece.attrib["Source"])
            for piece in ElementTree.parse(frame).iter("Piece")]


@dataclass(eq=False)
class FieldInTime(BackendArray):
    frames: list[Path]
    name: str
    faces: list[NDArray[np.float64]]
    shape: tuple[int, ...]
    dtype = np.dtype(np.float64)

    def __getitem__(self, key: Any) -> Any:
        return indexing.explicit_indexing_adapter(key, self.shape, indexing.IndexingSupport.BASIC,
                                                  self.select)

    def select(self, key: tuple[Any, ...]) -> NDArray[np.float64]:
        numbers = np.arange(len(self.frames))[key[0]]
        shape = np.broadcast_to(0, self.shape[1:])[key[1:]].shape
        values = np.empty((*numbers.shape, *shape))
        for place, number in np.ndenumerate(numbers):
            values[place] = self.read(self.frames[number])[key[1:]]
        return values

    def read(self, frame: Path) -> NDArray[np.float64]:
        whole = np.full(self.shape[1:], np.nan)
        try:
            for piece in pieces_of(frame):
                ends = [np.searchsorted(faces, piece.read(axis)[[0, -1]])
                        for axis, faces in zip(AXES, self.faces)]
                part = whole[tuple(slice(*pair) for pair in reversed(ends))]
                part[...] = piece.read(self.name).reshape(part.shape)
        except UNREADABLE as error:
            raise Error(f"{self.name} cannot be read from the frame {frame}: {error}") from None
        return whole


def open_frames(collection: Path) -> xr.Dataset:
    if not collection.exists():
        raise Error(f"there is no {collection}. A case with output.fields: [] writes no frames.")
    try:
        listed = [entry.attrib for entry in ElementTree.parse(collection).iter("DataSet")]
        frames = [collection.parent / entry["file"] for entry in listed]
        if not frames:
            raise Error(f"{collection} lists no frame yet.")
        pieces = pieces_of(frames[0])
        faces = [np.unique(np.concatenate([piece.read(axis) for piece in pieces])) for axis in AXES]
    except UNREADABLE as error:
        raise Error(f"the frames of {collection} cannot be read: {error}") from None
    faces = [along for along in faces if along.size > 1]
    cells = tuple(along.size - 1 for along in reversed(faces))
    variables = {}
    for name, components in pieces[0].components.items():
        if name in list(AXES):
            continue
        shape = cells if components == 1 else (*cells, components)
        lazy = indexing.LazilyIndexedArray(FieldInTime(frames, name, faces, (len(frames), *shape)))
        variables[name] = xr.Variable(["time", *dimensions_of(len(faces), shape)], lazy)
    times = np.array([float(entry["timestep"]) for entry in listed])
    return xr.Dataset(variables, {"time": times, **coordinates_of([list(f) for f in faces])})
