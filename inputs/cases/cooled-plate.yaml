# A plate that makes heat and loses it to a different fluid on each side (1-D)
#
# Units are metres, watts and degrees Celsius. A `transfer` condition, also called a Robin
# condition, lets transfer × (ambient − T) in through each square metre.

grid:
  cells: [64]
  size: [0.05]

scalars:
  T:
    conductivity: 20
    source: 1e6         # W/m³
    boundaries:
      xmin: {transfer: 200, ambient: 60}
      xmax: {transfer: 800, ambient: 20}

solver:
  tolerance: 1e-12

output:
  lines:
    across: {from: [0], to: [0.05], points: 51}
