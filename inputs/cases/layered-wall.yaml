# Steady heat conduction through a wall of plaster, insulation and brick (1-D)
#
# Units are metres, watts and degrees Celsius. The layers conduct in series, so the flux is
# 25 / (0.02/0.5 + 0.1/0.04 + 0.2/0.8) W/m².

grid:
  cells: [11]
  stretch:              # the width of every cell, which puts a face on each interface
    x: {widths: [0.008, 0.012, 0.01, 0.02, 0.03, 0.04, 0.02, 0.03, 0.04, 0.05, 0.06]}

scalars:
  T:
    conductivity:
      zones:
        - {where: x < 0.02, value: 0.5}     # plaster
        - {where: x < 0.12, value: 0.04}    # mineral wool
      else: 0.8                             # brick
    boundaries:
      xmin: {value: 20}
      xmax: {value: -5}

solver:
  tolerance: 1e-12
