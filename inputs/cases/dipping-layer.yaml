# Groundwater: flow along a thin aquifer that dips between two clays (2-D section)
#
# It falls by five times its own thickness. Metres and days.

parameters: {dip: 0.05, b: 10, K: 20}

grid:
  cells: [20, 3]
  size: [1000]
  layers:
    top: 100
    bottoms: [80 - dip*x, 80 - b - dip*x, 0]

flow:
  model: darcy
  permeability: "layer == 2 ? K : 1e-6"
  boundaries:
    xmin: {pressure: 110}
    xmax: {pressure: 105}
