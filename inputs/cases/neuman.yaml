# Groundwater: a pumping test under a water table, with delayed yield (axisymmetric)
#
# Elastic storage feeds the well at first, and the falling water table later. The rate is small, so
# that the drawdown stays within the top cells, as Neuman's solution assumes. Metres and days.

parameters: {b: 10, K: 1, Ss: 2e-4, Sy: 0.2, Q: 0.002, bore: 0.01}

grid:
  cells: [120, 24]
  origin: [bore, 0]
  size: [20000, b]
  geometry: axisymmetric
  stretch: {x: {ratio: 1.12}, y: {ratio: 0.8}}

flow:
  model: darcy
  permeability: K
  unconfined: true
  storage: Ss
  specific_yield: Sy
  initial: b
  boundaries:
    xmin: {flux: -Q / (2*pi*bore*b)}

time: {end: 20}

output:
  probes: {deep: [10, 2], shallow: [10, 9]}
