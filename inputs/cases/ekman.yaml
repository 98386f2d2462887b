# The Ekman spiral: a geostrophic wind turns towards low pressure near the ground (3-D)
#
# Lengths are in depths of the layer, sqrt(2 nu/f). The steady wind is u = 1 - exp(-z) cos(z) and
# v = exp(-z) sin(z). It is the same everywhere at one height, so a single column will do.

parameters:
  n: 64
  f: 1

grid:
  cells: [1, 1, n]
  size: [10, 10, 8]
  periodic: [x, y]
  stretch: {z: {ratio: 4^(1/n)}}

flow:
  model: navier-stokes
  viscosity: f/2
  coriolis: f
  force: [0, f, 0]      # the pressure gradient that balances a wind of 1 along x
  initial: [1, 0, 0]
  boundaries: {zmin: wall, zmax: slip}

time:
  end: 200/f

output:
  fields: []
  profiles:
    wind: {along: z, start: 190/f}
