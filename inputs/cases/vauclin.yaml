# Soil water: Vauclin's slab of sand, in which recharge raises the water table (2-D section)
#
# Centimetres and hours.

grid:
  cells: [60, 40]
  size: [300, 200]

flow:
  model: darcy
  permeability: 35
  soil:
    water_content: 0.30 * 40000 / (40000 + abs(psi)^2.9)
    relative_permeability: 2.99e6 / (2.99e6 + abs(psi)^5)
  initial: 65
  boundaries:
    ymax: [{where: x < 50, flux: 14.8}]
    xmax: [{where: y < 65, pressure: 65}]

time: {end: 8, tolerance: 1e-4}

output:
  every: 1
