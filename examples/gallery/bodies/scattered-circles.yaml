# Six circles of several sizes, each with its own force (2-D)

parameters: {Re: 550, n: 14}    # by the unit of length, which is about one radius

grid:
  cells: [27*n, 18*n]
  size: [27, 18]
  origin: [-9, -9]
  solids:
    a: (x + 4.2)^2 + (y - 0.4)^2 < 1.4^2
    b: (x + 2.5)^2 + (y + 4)^2 < 0.8^2
    c: (x + 1)^2 + (y - 4.3)^2 < 1.1^2
    d: (x - 0.6)^2 + (y - 0.2)^2 < 0.9^2
    e: (x - 3.4)^2 + (y + 3)^2 < 1.3^2
    f: (x - 4.5)^2 + (y - 2.6)^2 < 1

flow:
  model: navier-stokes
  viscosity: 1/Re
  advection: upwind
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 60}
output: {every: 1.5, fields: [velocity, vorticity]}
