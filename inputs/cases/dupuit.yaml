# Groundwater: the mound that recharge raises between two canals (one layer)
#
# Dupuit's solution is p^2 = left^2 + (right^2 - left^2) x/L + (R/K) x (L - x). Metres and days.

parameters: {L: 1000, K: 10, R: 0.002, left: 10, right: 4}

grid:
  cells: [50, 1, 1]
  size: [L, 1]
  layers: {top: 30, bottoms: [0]}

flow:
  model: darcy
  permeability: K
  unconfined: true
  recharge: R
  boundaries:
    xmin: {pressure: left}
    xmax: {pressure: right}
