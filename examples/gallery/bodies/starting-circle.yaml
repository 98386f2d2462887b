# A stream that gathers speed evenly around a circle, and then holds it (2-D)

parameters: {Re: 500, acceleration: 1, n: 48}

grid:
  cells: [8*n, 4*n]
  size: [8, 4]
  origin: [-2, -2]
  solids: {circle: x^2 + y^2 < 0.25}

flow:
  model: navier-stokes
  viscosity: 1/Re
  boundaries:
    xmin: {velocity: ["min(acceleration*t, 1)", 0]}
    xmax: outflow
    default: slip

time: {end: 10}
output: {every: 0.25, fields: [velocity, vorticity]}
