# Steady heat conduction: a radial heat sink with a copper core and curved fins (2-D)
#
# Units are metres, watts and degrees Celsius. There is no `time`, so this is the steady state.
# Try fewer fins with: --set parameters.fins=12

parameters:
  mm: 0.001
  power: 65             # W, from the chip into the core
  height: 25*mm         # normal to the picture
  core: 11*mm           # radius of the copper
  hub: 17*mm            # where the fins start
  tip: 48*mm            # and where they end
  fins: 20
  twist: 0.02/mm        # radians for each step outward

grid:
  cells: [400, 400]
  size: [100*mm, 100*mm]
  origin: [-50*mm, -50*mm]
  thickness: height     # so the boundary fluxes come out in W
  solids:               # a named shape is cut out of the grid, and its wall becomes a boundary
    air: >
      x^2 + y^2 > tip^2 || x^2 + y^2 > hub^2 &&
      cos(fins * (atan2(y, x) - twist*sqrt(x^2 + y^2))) < sqrt(x^2 + y^2)/tip - 0.2

scalars:
  T:
    conductivity:       # W/(m K); the first zone that holds a cell wins
      zones:
        - where: x^2 + y^2 < core^2
          value: 390    # copper
      else: 160         # aluminium alloy
    source:             # W/m³
      zones:
        - where: x^2 + y^2 < core^2
          value: power / (pi * core^2 * height)
      else: 0
    boundaries:
      air: {transfer: 90, ambient: 25}      # W/(m² K), under a fan

output:
  probes:
    centre: [0, 0]
