# A core sucks in water at one end, and gives up its oil there (1-D)
#
# Counter-current imbibition, after McWhorter and Sunada (1990). The other end is closed, and the
# water that has entered grows with the square root of the time.

parameters: {n: 400}

grid:
  cells: [n]
  size: [1]
  stretch: {x: {ratio: 1.01}}

flow:
  model: two-phase
  permeability: 1
  porosity: 0.25
  water: {viscosity: 1}
  oil: {viscosity: 1}
  curves: {water: s^2, oil: (1 - s)^2, capillary: 1 - s}
  initial: {pressure: 0, saturation: 0}
  boundaries:
    xmin: {pressure: 0, saturation: 0.9}

time: {end: 0.25}
