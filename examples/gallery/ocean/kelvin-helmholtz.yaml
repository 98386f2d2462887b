# A stratified shear layer rolls up into a billow (2-D)
#
# integrals.stir grows at twice the rate of the fastest mode.

parameters: {Ri: 0.1, h: 0.25, n: 128}

grid: {cells: [n, n], size: [10, 10], origin: [-5, -5], periodic: [x]}

flow:
  model: navier-stokes
  viscosity: 2e-4
  advection: upwind
  buoyancy: {b: [0, 1]}
  initial: [tanh(y), 1e-3*sin(pi*x/5)*exp(-y^2)]
  boundaries: {default: slip}

scalars:
  b: {diffusivity: 2e-4, initial: h*Ri*tanh(y/h)}

time: {end: 80}
output: {every: 2, fields: [b, velocity, vorticity], integrals: {stir: v^2}}
