# Water displaces oil from a core, behind a shock (1-D)
#
# Buckley and Leverett (1942). The fluids are incompressible, and the oil is twice as viscous as the
# water. By the end, 0.3 pore volumes have gone in, and the front stands at x = 0.683.

parameters: {n: 2000}

grid: {cells: [n], size: [1]}

flow:
  model: two-phase
  permeability: 1
  porosity: 0.2
  water: {viscosity: 1}
  oil: {viscosity: 2}
  curves: {range: [0.2, 0.8], water: ((s - 0.2)/0.6)^2, oil: ((0.8 - s)/0.6)^2}
  initial: {pressure: 0, saturation: 0.2}
  boundaries:
    xmin: {flux: 0.2}
    xmax: {pressure: 0, saturation: 0.2}

time: {end: 0.3}
