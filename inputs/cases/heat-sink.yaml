# Steady heat conduction: a chip under a finned spreader, potted in a cooled housing (2-D)
#
# Units are metres, watts and degrees Celsius. There is no `time`, so this is the steady state.
# Try a stronger chip with: --set parameters.power=30

parameters:
  mm: 0.001
  power: 20             # W
  depth: 30*mm          # of everything, normal to the picture
  chip_width: 10*mm
  chip_height: 2*mm
  pitch: 7*mm           # from one fin to the next

grid:
  cells: [240, 144]
  size: [60*mm, 36*mm]
  origin: [-30*mm, 0]
  thickness: depth      # so the boundary fluxes come out in W

scalars:
  T:
    conductivity:       # W/(m K); the first zone that holds a cell wins
      zones:
        - where: y < chip_height && abs(x) < chip_width/2
          value: 130    # silicon
        - where: y > chip_height && y < 5*mm && abs(x) < 22*mm
          value: 200    # aluminium base
        - where: y > 5*mm && y < 30*mm - abs(x)/3 && abs(x) < 22*mm && mod(x + mm, pitch) < 2*mm
          value: 200    # fins, 2 mm thick and tallest in the middle
      else: 4           # potting compound
    source:             # W/m³
      zones:
        - where: y < chip_height && abs(x) < chip_width/2
          value: power / (chip_width * chip_height * depth)
      else: 0
    boundaries:
      ymin: {flux: 0}                           # the circuit board insulates
      ymax: {transfer: 3000, ambient: 20}       # a water-cooled lid, W/(m² K)
      default: {transfer: 25, ambient: 25}      # air on the other sides

output:
  probes:
    chip: [0, mm]
  lines:
    across-fins: {from: [-30*mm, 20*mm], to: [30*mm, 20*mm], points: 241}
