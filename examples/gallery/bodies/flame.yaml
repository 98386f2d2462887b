# A curved body with cusps, like a flame, in a stream (2-D)

parameters: {Re: 1000, n: 96}

grid:
  cells: [8*n, 4*n]
  size: [8, 4]
  origin: [-2, -2]
  solids:
    flame: >
      abs(y) < 0.6 && abs(x - 0.15*sin(5*y)) < 0.45*sqrt(abs(y + 0.6))*(0.6 - y) &&
      (x + 0.1)^2 + 0.3*(y + 0.55)^2 > 0.02

flow:
  model: navier-stokes
  viscosity: 1/Re
  advection: upwind
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 50}
output: {every: 1.25, fields: [velocity, vorticity]}
