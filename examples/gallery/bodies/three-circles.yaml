# Three circles in a triangle, whose wakes merge into one (2-D)

parameters: {Re: 800, n: 32}    # by one circle's diameter

grid:
  cells: [24*n, 12*n]
  size: [24, 12]
  origin: [-4, -6]
  solids:
    front: (x + 2/3)^2 + y^2 < 0.25
    left: (x - 1/3)^2 + (y - 1/sqrt(3))^2 < 0.25
    right: (x - 1/3)^2 + (y + 1/sqrt(3))^2 < 0.25

flow:
  model: navier-stokes
  viscosity: 1/Re
  advection: upwind
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 50}
output: {every: 1.25, fields: [velocity, vorticity]}
