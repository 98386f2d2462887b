#!/usr/bin/env python3
"""Writes inputs/cases/bracket.stl: a foot and an upright with a round hole, in millimetres."""

import math
from pathlib import Path

Vertex = tuple[float, float, float]
Loop = list[Vertex]
SIDES = 24


def band(one: Loop, other: Loop) -> list[Loop]:
    """The triangles between two closed loops."""
    return [triangle for n in range(len(one))
            for triangle in ([one[n - 1], one[n], other[n]], [one[n - 1], other[n], other[n - 1]])]


def upright() -> list[Loop]:
    angles = [2 * math.pi * n / SIDES for n in range(SIDES)]
    to_square = [10 / max(abs(math.cos(angle)), abs(math.sin(angle))) for angle in angles]
    loops = [[(x, 10 + radius * math.cos(angle), radius * math.sin(angle))
              for radius, angle in zip(radii, angles)]
             for x, radii in ((0.0, [4.0] * SIDES), (0, to_square), (3, to_square),
                              (3, [4.0] * SIDES))]
    return [triangle for n in range(4) for triangle in band(loops[n], loops[n - 1])]


def foot() -> list[Loop]:
    low, high = ([(x, y, z) for x, z in ((1.0, -10.0), (1, 10), (20, 10), (20, -10))]
                 for y in (0.0, 3.0))
    return band(low, high) + [low[2::-1], [low[0], low[3], low[2]], high[:3], high[2:] + high[:1]]


def main() -> None:
    lines = ["solid bracket"]
    for triangle in upright() + foot():
        lines += ["facet normal 0 0 0", "outer loop"]
        lines += ["vertex " + " ".join(f"{round(value, 4) + 0.0:g}" for value in vertex)
                  for vertex in triangle]
        lines += ["endloop", "endfacet"]
    lines.append("endsolid bracket\n")
    (Path(__file__).resolve().parents[1] / "inputs/cases/bracket.stl").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
