# Darcy flow with storage, wells on a schedule, a drain, and a solute that disperses.
grid: {cells: [7, 6, 3], size: [70, 60, 15], active: x + y > 15}
flow:
  model: darcy
  permeability: 2 + sin(x*y)
  storage: 1e-3
  initial: 10
  wells:
    - name: in
      at: [25, 25]
      radius: 0.1
      rate: {series: [[0, 200], [0.5, 50]], interpolate: step}
      inflow: {c: 1}
    - {name: out, at: [55, 45], radius: 0.1, pressure: 8}
  exchanges:
    - {name: drain, where: z > 10 && x > 30, conductance: 0.01, stage: 9.9, bottom: 9.9}
scalars:
  c: {capacity: 0.2, fluid_capacity: 1, dispersivity: {longitudinal: 5, transverse: 0.2}}
time: {end: 2, tolerance: 1e-2}
output:
  every: 0.2
  slices: {top: {z: 12}}
  lines: {across: {from: [20, 20, 7], to: [60, 50, 7], points: 9}}
