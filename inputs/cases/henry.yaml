# Groundwater: Henry's wedge of sea water under a stream of fresh water (2-D section)
#
# p is the head of fresh water, and salt runs from 0 to 1. Metres and days.

parameters: {Q: 5.7024, excess: 0.025 * 0.264/0.263, D: 0.57024}

grid:
  cells: [80, 40]
  size: [2, 1]

flow:
  model: darcy
  permeability: 864
  buoyancy: {salt: [0, -excess]}
  boundaries:
    xmin: {flux: Q}
    xmax: {pressure: 1 + excess*(1 - y)}

scalars:
  salt:
    conductivity: D       # porosity times diffusivity
    capacity: 0.35
    fluid_capacity: 1
    boundaries:
      xmin: {value: 0}
      xmax: {value: 1}
