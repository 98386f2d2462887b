# Creeping flow through a cubic array of spheres (3-D)
#
# One period of the array, under a unit pressure gradient. The permeability is the mean of u over the
# fluid, times the porosity. Zick and Homsy (1982) give 0.03985 for a solid fraction of 0.125.

parameters:
  n: 48
  fraction: 0.125

grid:
  cells: [n, n, n]
  size: [1, 1, 1]
  origin: [-0.5, -0.5, -0.5]
  periodic: [x, y, z]
  solids:
    sphere: x^2 + y^2 + z^2 < (3*fraction/(4*pi))^(2/3)

flow:
  model: stokes
  viscosity: 1
  force: [1, 0, 0]
