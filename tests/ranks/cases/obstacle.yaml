grid:
  cells: [24, 16]
  size: [24, 16]
  solids: {post: "(x - 9.3)^2 + (y - 8.2)^2 < 9", fin: "abs(x - 15.5) < 0.3 && abs(y - 7) < 4"}
flow:
  model: navier-stokes
  viscosity: 0.3
  boundaries: {xmin: {velocity: [y * (16 - y) / 64, 0]}, xmax: outflow, ymax: slip}
scalars:
  T: {conductivity: 0.2, boundaries: {xmin: {value: 0}, post: {value: 1}}}
time: {end: 2, step: 0.25}
solver: {tolerance: 1e-11, preconditioner: multigrid}   # else one rank alone takes the capacitance method
