# Soil water: a storm on a hillslope of sandy loam over bedrock (2-D section)
#
# Rain that the soil cannot take runs off, and water seeps out at the foot. Metres and days.

grid:
  cells: [50, 16]
  size: [50]
  layers:
    top: 2 + 0.08*x
    bottoms: [1.95 + 0.08*x, 1.9 + 0.08*x, 1.8 + 0.08*x, 1.7 + 0.08*x, 1.6 + 0.08*x, 1.5 + 0.08*x,
              1.4 + 0.08*x, 1.3 + 0.08*x, 1.2 + 0.08*x, 1.1 + 0.08*x, 1 + 0.08*x, 0.8 + 0.08*x,
              0.6 + 0.08*x, 0.4 + 0.08*x, 0.2 + 0.08*x, 0.08*x]

flow:
  model: darcy
  permeability: 1.06
  soil: {alpha: 7.5, n: 1.89, residual: 0.065, saturated: 0.41}
  storage: 1e-4
  initial: 1.2 + 0.06*x
  boundaries:
    ymax:
      type: seepage
      flux: {series: [[0, 0], [1, 0.08], [3, 0]], interpolate: step}
    xmin: seepage

time: {end: 10, tolerance: 1e-4}

output:
  every: 1
  probes: {foot: [2.5, 1], ridge: [47.5, 5]}
