# A cylinder that oscillates in fluid at rest, at Re 100 and KC 5 (2-D)
#
# The case of Dütsch, Durst, Becker and Lienhart (1998). The diameter and the peak speed are 1. The
# force in history.csv is periodic from the third cycle on.

parameters:
  n: 32

grid:
  cells: [7*n, 5*n]
  size: [60, 40]
  origin: [-30, -20]
  stretch:              # even cells where the cylinder passes, and growing ones beyond
    x: {fine: [-2, 2]}
    y: {fine: [-1.2, 1.2]}
  solids:
    cylinder:
      shape: x^2 + y^2 < 0.5^2
      offset: [-5/(2*pi) * sin(2*pi*t/5), 0]

flow:
  model: navier-stokes
  viscosity: 0.01

time:
  end: 15

output:
  every: 0.25
  fields: [velocity, p, vorticity]
