# Laminar flow in a round pipe, after Hagen and Poiseuille (3-D)
#
# There is no `time`, so this is the steady state. summary.json has driving_force_x, the pressure
# gradient that holds the mean velocity U. It should be 8 viscosity U / R², which is 4.

parameters:
  n: 32

grid:
  cells: [4, n, n]
  size: [1, 2.2, 2.2]
  origin: [0, -1.1, -1.1]
  periodic: [x]
  solids:
    wall: y^2 + z^2 > 1

flow:
  model: navier-stokes
  viscosity: 1
  bulk_velocity: 0.5
