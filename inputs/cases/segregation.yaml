# Mixed oil and water part under gravity in a closed column (1-D)
#
# Water collects at the bottom and oil at the top, each behind a front. With a capillary pressure
# (--set parameters.pc=0.3 --set time.end=200) they come to rest across a transition zone.

parameters: {n: 400, pc: 0}

grid: {cells: [n], size: [1]}

flow:
  model: two-phase
  permeability: 1
  porosity: 1
  gravity: 1
  water: {viscosity: 1, density: 2}
  oil: {viscosity: 1, density: 1}
  curves: {water: s, oil: 1 - s, capillary: pc*(1 - s)^2}
  initial: {pressure: 0, saturation: 0.4}

time: {end: 0.5}
