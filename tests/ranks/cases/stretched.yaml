# Three stretched axes. The solve stops early, so any difference between two cycles shows.
grid:
  cells: [26, 37, 22]
  size: [2, 2, 1]
  stretch: {x: {sinh: 3}, y: {sinh: 3}, z: {ratio: 1.2}}
scalars:
  T:
    conductivity: 1 + 4*z
    source: 1 + x*y
    boundaries: {xmin: {value: 0}, zmax: {value: 1}}
solver: {preconditioner: multigrid, tolerance: 1e-3}
