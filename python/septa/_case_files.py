"""Writes a case whose values may be arrays and tables."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ._errors import Error


@dataclass
class Table:
    """A list of cells, by the names of its columns."""

    columns: dict[str, np.ndarray]

    def text(self) -> str:
        columns = [map(number, values.tolist()) for values in self.columns.values()]
        return "\n".join(map(",".join, [list(self.columns), *zip(*columns)])) + "\n"


def number(value: float) -> str:
    return repr(value).removesuffix(".0")


def with_files(case: dict, folder: Path, keep_arrays: bool = False) -> dict:
    """The same case, with its tables and arrays in files that are named after their keys."""
    taken: set[str] = set()

    def file_for(keys: list[str], suffix: str) -> Path:
        stem = re.sub(r"[^\w-]", "_", "-".join(keys))
        while stem + suffix in taken:
            stem += "_"
        taken.add(stem + suffix)
        return folder / (stem + suffix)

    def store(value: Any, keys: list[str]) -> Any:
        if isinstance(value, dict):
            plain = ("flow", "grid", "layers", "scalars", "cells", "exchanges", "series")
            return {key: store(item, keys if key in plain else [*keys, key])
                    for key, item in value.items()}
        if isinstance(value, list):
            return [store(item, [item["name"]] if isinstance(item, dict) and "name" in item
                          else [*keys, str(n + 1)]) for n, item in enumerate(value)]
        if isinstance(value, Table):
            file = file_for(keys, ".csv")
            file.write_text(value.text(), encoding="utf-8")
            return str(file) if keep_arrays else file.name
        if isinstance(value, np.ndarray) and not keep_arrays:
            file = file_for(keys, ".npy")
            np.save(file, value)
            return {"file": file.name}
        return value

    return store(case, [])


def inline(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{inline(key)}: {inline(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if isinstance(value, float):
        return number(value)
    if isinstance(value, str) and re.fullmatch(r"(?!(?i:null)$)[A-Za-z][\w.-]*", value, re.ASCII):
        return value
    return json.dumps(value, ensure_ascii=False)


def list_item(item: Any, indent: str) -> list[str]:
    """It takes one line, unless it is a map that holds a table."""
    if not (isinstance(item, dict) and {"table", "connections"} & set(item)):
        return [f"{indent}- {inline(item)}"]
    first, *rest = block(item, indent + "  ")
    return [f"{indent}- {first.lstrip()}", *rest]


def block(entries: dict, indent: str = "") -> list[str]:
    """YAML in the style of the shipped cases: an entry takes one line if it fits."""
    lines = []
    for key, value in entries.items():
        start = f"{indent}{inline(key)}:"
        if isinstance(value, dict) and (not indent or len(inline(value)) > 80):
            lines += [start, *block(value, indent + "  ")]
        elif isinstance(value, list) and any(isinstance(item, (dict, list)) for item in value):
            lines += [start, *(line for item in value for line in list_item(item, indent + "  "))]
        else:
            lines.append(f"{start} {inline(value)}")
    return lines


def write_case(case: dict, folder: Path, source: str) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Error(f"{folder} is not an empty folder. Choose another, or empty it.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lines = [f"# Imported from {source}, in the model's own units.",
                 *block(with_files(case, folder))]
        (folder / "case.yaml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    except OSError as error:
        raise Error(f"cannot write to {folder}: {error.strerror}", 4) from None
    return folder / "case.yaml"
