# A row of circles in a flow that a force swings to and fro (2-D)

parameters: {Re: 500, frequency: 0.2, n: 96}

grid:
  cells: [4*n, 4*n]
  size: [4, 4]
  origin: [-2, -2]
  periodic: [x]
  solids: {circle: x^2 + y^2 < 0.25}

flow:
  model: navier-stokes
  viscosity: 1/Re
  force: [-2*sin(2*pi*frequency*t), 0]
  initial: [1, 0]
  boundaries: {default: slip}

time: {end: 4/frequency}
output: {every: 0.1/frequency, fields: [velocity, vorticity]}
