grid: {cells: [12, 14], size: [3, 2]}
flow:
  model: darcy
  permeability: 1
  soil: {alpha: 2, n: 2, residual: 0.05, saturated: 0.4}
  initial: 0.8
  recharge: 0.3*(x < 1)
  boundaries: {xmax: seepage}
time: {end: 0.2, step: 0.1}
solver: {tolerance: 1e-11}
