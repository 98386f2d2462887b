# Convection in a porous layer heated from below: one steady roll (2-D)
#
# The Horton-Rogers-Lapwood problem, without dimensions. Convection sets in at Ra = 4 pi^2. The
# Nusselt number is boundary_flux.T.ymin in summary.json: 2.651 at Ra 100, and 3.81 at Ra 200.
#
# For the growth of the roll in time, add time: {end: 2, steady: 1e-6}.

parameters:
  Ra: 100
  n: 64

grid:
  cells: [n, n]
  size: [1, 1]
  stretch: {x: {tanh: 1}, y: {tanh: 1}}

flow:
  model: darcy
  permeability: 1
  viscosity: 1          # may depend on T, as in exp(-2*T)
  buoyancy: {T: [0, Ra]}

scalars:
  T:
    conductivity: 1
    initial: 1 - y + 0.1*cos(pi*x)*sin(pi*y)        # picks a single roll
    boundaries:
      ymin: {value: 1}
      ymax: {value: 0}
