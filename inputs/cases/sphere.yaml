# A sphere in a stream, which sheds hairpin vortices at Re 300 (3-D, for a GPU)
#
# The case of Johnson and Patel (1999), with a diameter and a speed of 1. The drag coefficient is
# 8/π times the force in history.csv. With --set parameters.Re=100 the wake is steady.

parameters:
  Re: 300
  n: 32                 # about the cells across the sphere

grid:
  cells: [7*n, 4*n, 4*n]
  size: [28, 16, 16]
  origin: [-9, -8, -8]
  stretch:
    x: {fine: [-0.7, 3.5]}
    y: {fine: [-0.75, 0.75]}
    z: {fine: [-0.75, 0.75]}
  solids:
    sphere: x^2 + y^2 + z^2 < 0.5^2

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0.3*exp(-(x - 1)^2 - y^2 - z^2), 0]      # a gust picks the plane of the wake
  boundaries:
    xmin: {velocity: [1, 0, 0]}
    xmax: outflow
    default: slip

time:
  end: 120

output:
  every: 20
  fields: [velocity, p, Q]
