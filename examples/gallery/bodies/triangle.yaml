# An equilateral triangle with one side along the stream (2-D)

parameters: {Re: 250, n: 32}

grid:
  cells: [8*n, 4*n]
  size: [8, 4]
  origin: [-2, -2]
  solids:
    triangle: y > -sqrt(3)/6 && y < sqrt(3)*(1/3 - abs(x))

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 50}
output: {every: 1.25, fields: [velocity, vorticity]}
