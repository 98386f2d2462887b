# A held ring of cells around a lake; in the lake, a horseshoe and some single cells.
grid:
  cells: [22, 21]
  size: [22, 21]
  active: >-
    max(abs(x - 11), abs(y - 10.5)) > 9 ||
    (abs(x - 11) < 7 && abs(y - 10.5) < 7 && (abs(x - 11) > 4 || y < 6)) ||
    (abs(x - 10.5) < 0.5 && abs(abs(y - 12.5) - 2) < 0.5)
scalars:
  T:
    conductivity: 1 + x / 10
    initial: x + y
    point_sources: [{at: [5.5, 15.5], rate: 1}, {at: [16.5, 15.5], rate: -1}]
    boundaries: {xmin: {value: 1}, xmax: {value: 2}}
solver: {tolerance: 1e-11}
