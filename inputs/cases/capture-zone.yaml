# Groundwater: the capture zone of a well in uniform flow (2-D map)
#
# The sides hold the exact head. particles/capture.csv has the paths. Metres and days.

parameters: {Q: 500, K: 10, b: 20, slope: 0.005}

grid:
  cells: [241, 121]
  origin: [-2012.5, -605]
  size: [2410, 1210]
  thickness: b

flow:
  model: darcy
  permeability: K
  wells: [{name: W, at: [0, 0], radius: 0.1, rate: -Q}]
  boundaries:
    default: {pressure: -slope*x + Q/(4*pi*K*b) * ln(x^2 + y^2)}

particles:
  capture: {well: W, count: 400, direction: backward, porosity: 0.25}
