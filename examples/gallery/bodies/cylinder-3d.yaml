# A short length of a cylinder in a stream (3-D)
#
# Stop it at any time, and go on with --resume.

parameters: {Re: 250, n: 16}

grid:
  cells: [8*n, 6*n, n]
  size: [8, 6, 1]
  origin: [-3, -3, 0]
  solids: {cylinder: x^2 + y^2 < 0.25}

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0, 0]
  boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow, default: slip}

time: {end: 11}
output: {every: 0.5, checkpoint_every: 1}
