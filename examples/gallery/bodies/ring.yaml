# A ring that faces a stream, and sheds rings of vorticity (3-D)

parameters: {Re: 1000, n: 24}   # by the ring's radius

grid:
  cells: [8*n, 4*n, 4*n]
  size: [8, 4, 4]
  origin: [-2, -2, -2]
  solids: {ring: x^2 + (sqrt(y^2 + z^2) - 1)^2 < 1/16}

flow:
  model: navier-stokes
  viscosity: 1/Re
  advection: upwind
  initial: [1, 0, 0]
  boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow, default: slip}

time: {end: 10}
output: {every: 0.25, fields: [velocity, Q]}
