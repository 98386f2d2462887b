"""The frames of a run as one lazy Dataset.

VTK's own readers load whole files, and would be a large dependency. Septa's frames are plain: each
array is base64 of its length and its doubles, on a line of its own.
"""

import base64
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence
from xml.etree import ElementTree

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from xarray.backends import BackendArray
from xarray.core import indexing

from ._errors import Error
from ._result import AXES, FrameStamp, coordinates_of, dimensions_of

UNREADABLE = (OSError, KeyError, ValueError, ElementTree.ParseError)


class Piece:
    """A .vtr file, or for layers a .vts, and where each of its arrays lies."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.places: dict[str, tuple[int, int]] = {}
        self.components: dict[str, int] = {}
        with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as text:
            self.order = ">" if b"BigEndian" in text[:200] else "<"
            end = text.find(b"<CellData")
            piece = ElementTree.fromstring(text[text.find(b"<Piece"):end] + b"</Piece>")
            ends = [int(word) for word in piece.attrib["Extent"].split()]
            self.spans = [slice(*pair) for pair in zip(ends[::2], ends[1::2]) if pair[0] < pair[1]]
            last_cell_data = text.rfind(b"</CellData>")
            while (start := text.find(b"<DataArray", end)) >= 0:
                first = text.find(b">", start) + 1
                tag = ElementTree.fromstring(text[start:first] + b"</DataArray>").attrib
                size = 8 + int(np.frombuffer(base64.b64decode(text[first:first + 12])[:8],
                                             self.order + "u8")[0])
                end = first + (size + 2) // 3 * 4
                self.places[tag["Name"]] = (first, end)
                if start < last_cell_data:
                    self.components[tag["Name"]] = int(tag["NumberOfComponents"])

    def read(self, name: str) -> NDArray[np.float64]:
        first, end = self.places[name]
        with self.file.open("rb") as stream:
            stream.seek(first)
            return np.frombuffer(base64.b64decode(stream.read(end - first)), self.order + "f8")[1:]

    def faces(self, axis: int) -> NDArray[np.float64]:
        """Across layers, the mean elevation of each surface."""
        if self.file.suffix == ".vtr":
            return self.read(AXES[axis])
        shape = [span.stop - span.start + 1 for span in reversed(self.spans)]
        corners = np.moveaxis(self.read("points")[axis::3].reshape(shape), -1 - axis, 0)
        rows = corners.reshape(len(corners), -1)
        return np.array(rows.mean(axis=1) if axis == len(shape) - 1 else rows[:, 0])


def pieces_of(frame: Path) -> list[Piece]:
    """A run on several ranks writes a piece for each."""
    if frame.suffix not in (".pvtr", ".pvts"):
        return [Piece(frame)]
    return [Piece(frame.parent / piece.attrib["Source"])
            for piece in ElementTree.parse(frame).iter("Piece")]


@dataclass(eq=False)
class FieldInTime(BackendArray):
    frames: list[Path]
    name: str
    shape: tuple[int, ...]
    stamp: FrameStamp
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
        self.stamp.check()
        whole = np.full(self.shape[1:], np.nan)
        try:
            for piece in pieces_of(frame):
                part = whole[tuple(reversed(piece.spans))]
                part[...] = piece.read(self.name).reshape(part.shape)
        except UNREADABLE as error:
            raise Error(f"{self.name} cannot be read from the frame {frame}: {error}") from None
        return whole


def faces_of(pieces: list[Piece]) -> list[Sequence[float]]:
    faces: list[Sequence[float]] = []
    for axis in range(len(pieces[0].spans)):
        along = np.empty(max(piece.spans[axis].stop for piece in pieces) + 1)
        for piece in pieces:
            along[piece.spans[axis].start:piece.spans[axis].stop + 1] = piece.faces(axis)
        faces.append(along.tolist())
    return faces


def open_frames(collection: Path, faces: Optional[Sequence[Sequence[float]]],
                stamp: FrameStamp) -> xr.Dataset:
    """`faces` are those of the final state, if there is one."""
    stamp.check()
    if not collection.exists():
        raise Error(f"there is no {collection}. A case with output.fields: [] writes no frames.")
    try:
        listed = [entry.attrib for entry in ElementTree.parse(collection).iter("DataSet")]
        frames = [collection.parent / entry["file"] for entry in listed]
        if not frames:
            raise Error(f"{collection} lists no frame yet.")
        pieces = pieces_of(frames[0])
        faces = faces or faces_of(pieces)
    except UNREADABLE as error:
        raise Error(f"the frames of {collection} cannot be read: {error}") from None
    cells = tuple(len(along) - 1 for along in reversed(faces))
    variables = {}
    for name, components in pieces[0].components.items():
        shape = cells if components == 1 else (*cells, components)
        lazy = indexing.LazilyIndexedArray(FieldInTime(frames, name, (len(frames), *shape), stamp))
        variables[name] = xr.Variable(["time", *dimensions_of(len(faces), shape)], lazy)
    times = np.array([float(entry["timestep"]) for entry in listed])
    return xr.Dataset(variables, {"time": times, **coordinates_of(faces)})
