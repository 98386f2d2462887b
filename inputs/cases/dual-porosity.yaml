# A solute in fractures that trades with stagnant water in the rock matrix (1-D)
#
# Units are metres and days. The front arrives early and has a long tail. Heat in a fluid and in
# its rock, at two temperatures, takes the same form.

parameters:
  q: 0.1
  mobile: 0.1       # porosity of the fractures
  stagnant: 0.3     # and of the matrix
  alpha: 0.5
  exchange: 0.01    # 1/day

grid:
  cells: [400]
  size: [100]

flow:
  model: darcy
  permeability: 5
  boundaries:
    xmin: {flux: q}
    xmax: {pressure: 0}

scalars:
  fracture:
    capacity: mobile
    fluid_capacity: 1
    dispersivity: {longitudinal: alpha}
    reactions: {fracture: -exchange, matrix: exchange}
    boundaries: {xmin: {value: 1}}
  matrix:
    capacity: stagnant
    fluid_capacity: 0       # the flow does not carry it
    reactions: {fracture: exchange, matrix: -exchange}

time:
  end: 60

output:
  every: 10
  probes:
    outlet: [20]
