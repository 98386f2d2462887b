# Soil water: infiltration into a column of Haverkamp's sand, after Celia et al. (1-D)
#
# x is up, p is the hydraulic head, and psi = p - x the pressure head. Centimetres and seconds.

grid:
  cells: [160]
  size: [40]

flow:
  model: darcy
  permeability: 0.00944
  soil:
    water_content: 0.075 + 1.611e6*(0.287 - 0.075) / (1.611e6 + abs(psi)^3.96)
    relative_permeability: 1.175e6 / (1.175e6 + abs(psi)^4.74)
  initial: x - 61.5
  boundaries:
    xmin: {pressure: -61.5}
    xmax: {pressure: 40 - 20.7}

time: {end: 360}
