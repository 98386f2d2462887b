# A circle that drifts across a stream, and comes round again through periodic sides (2-D)

parameters: {Re: 500, n: 48}

grid:
  cells: [4*n, 3*n]
  size: [4, 3]
  origin: [-1.5, -1.5]
  periodic: [y]
  solids: {circle: {shape: x^2 + y^2 < 0.25, offset: [0, t/2]}}

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow}

time: {end: 20}
output: {every: 0.5, fields: [velocity, vorticity]}
