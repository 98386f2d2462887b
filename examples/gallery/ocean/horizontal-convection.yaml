# A basin that is warmed in the middle of its surface, and cooled at the ends (2-D)

parameters: {Ra: 1e8, nu: sqrt(8/Ra), n: 64}

grid: {cells: [2*n, n], size: [2, 1], origin: [-1, -1]}

flow:
  model: navier-stokes
  viscosity: nu
  buoyancy: {b: [0, 1]}
  boundaries: {default: slip}

scalars:
  b: {diffusivity: nu, boundaries: {ymax: {value: cos(pi*x)}}}

time: {end: 40}
output: {every: 1, fields: [b, velocity, vorticity], integrals: {power: v*b}}
