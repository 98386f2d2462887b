# A random flow without viscosity in a periodic box, which should keep its kinetic energy (3-D)
#
# The differences in space neither make nor destroy energy, even for a field as rough as this one.
# What kinetic_energy loses in history.csv is the error of the steps: halve them, and it falls by
# eight.

grid:
  cells: [16, 12, 10]
  size: [1, 1, 1]
  periodic: [x, y, z]

flow:
  model: navier-stokes
  viscosity: 0
  initial: [noise(1), noise(2), noise(3)]       # Septa removes the part that has divergence

time:
  end: 0.5
  step: 1/100
