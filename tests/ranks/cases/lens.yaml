grid:
  cells: [12, 10, 3]
  size: [120, 100]
  layers: {top: 4, bottoms: [1.5, -3 + 0.01*x, -12]}
flow:
  model: darcy
  permeability: 10 + sin(y/17)
  unconfined: true
  specific_yield: 0.25
  initial: 0.3
  recharge: 0.01
  inflow: {salt: 0}
  buoyancy: {salt: [0, 0, -0.025]}
  boundaries: {xmax: {pressure: 0.3 - 0.025*z}}
scalars:
  salt:
    capacity: 0.25
    fluid_capacity: 1
    conductivity: 0.01
    dispersivity: {longitudinal: 1, transverse: 1, faces: inner}
    advection: tvd
    initial: 0.9 + 0.1*sin(x/23 + y/31)
    boundaries: {xmax: {inflow: 1}}
time: {periods: [{length: 6, steps: 3}]}
solver: {tolerance: 1e-11}
