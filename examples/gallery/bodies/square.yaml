# A square in a stream (2-D)

parameters: {Re: 250, n: 32}

grid:
  cells: [8*n, 4*n]
  size: [8, 4]
  origin: [-2, -2]
  solids:
    square: max(abs(x), abs(y)) < 0.5

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 50}
output: {every: 1.25, fields: [velocity, vorticity]}
