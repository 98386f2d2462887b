# Creeping flow across a jump in viscosity by a factor of a million: the benchmark SolCx (2-D)

parameters:
  n: 64

grid:
  cells: [n, n]
  size: [1, 1]

flow:
  model: stokes
  viscosity: "x < 0.5 ? 1 : 1e6"
  force: [0, cos(pi*x) * sin(pi*y)]
  boundaries: {default: slip}
