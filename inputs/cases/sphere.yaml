# A sphere in a stream, which sheds hairpin vortices at Re 300 (3-D, for a GPU)
#
# The case of Johnson and Patel (1999), with a diameter and a speed of 1. The drag coefficient is
# 8/π times the force in history.csv. With --set parameters.Re=100 the wake is steady.

parameters:
  Re: 300
  n: 48                 # about the cells across the sphere

grid:
  cells: [5*n, 3.5*n, 3.5*n]
  size: [33, 28, 28]
  origin: [-14, -14, -14]
  stretch:
    x: {fine: [-0.6, 2.5]}
    y: {fine: [-0.7, 0.7]}
    z: {fine: [-0.7, 0.7]}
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
