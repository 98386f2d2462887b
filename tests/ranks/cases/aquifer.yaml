grid:
  cells: [17, 13, 11]
  size: [170, 130, 22]
  active: x + y > 30 && abs(z - 11) + abs(x - 85) + abs(y - 65) > 1
flow:
  model: darcy
  permeability: [exp(noise(1)), exp(noise(1)), 0.1]
  storage: 1e-3
  force: [0, 0, -0.1]
  source: 1e-4
  inflow: {C: 0.1}
  wells:
    - {name: in, at: [85, 65], z: [22, 0], radius: 0.1, rate: 50, inflow: {C: 1}}
    - {name: out, at: [125, 35], z: [3, 19], radius: 0.1, pressure: -3}
    - {name: idle, at: [45, 95], z: [0, 22], radius: 0.1, rate: 0}
  exchanges:
    - {name: river, where: z > 20 && x > 140, conductance: 0.01, stage: 1, bottom: -0.5,
       inflow: {C: 0.5}}
  boundaries: {ymax: {pressure: -0.1 * z}}
scalars:
  C: {capacity: 0.2, fluid_capacity: 1, conductivity: 0.01, initial: 0.2,
      boundaries: {ymax: {inflow: 0}}}
time: {end: 10, step: 5}
solver: {tolerance: 1e-11}
