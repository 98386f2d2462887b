grid:
  cells: [14, 12, 3]
  size: [140, 120]
  layers: {top: 30, bottoms: [14 + 0.05*x, "min(14 + 0.05*x, 9 + 0.12*x)", 0.02*y]}
flow:
  model: darcy
  permeability: "layer == 2 ? 0.5 : 4 + sin(x/20)"
  unconfined: true
  specific_yield: 0.1
  storage: 1e-4
  initial: 17
  recharge: 0.002
  evapotranspiration: {rate: 0.003, surface: 19, depth: 3}
  fixed: [{name: lake, where: x < 10 && layer == 3, pressure: 16}]
  barriers: [{around: x + y > 130, conductance: 0.05}]
  wells:
    - {name: W, at: [69, 61], radius: 0.1, rate: -60, pressure: 15}
    - {name: S, path: [[20, 20, 12], [120, 100, 4]], radius: 0.1, rate: -10}
output: {budgets: {east: x > 55}}
solver: {tolerance: 1e-11}
