# Navier-Stokes flow with a known solution: vortices that drift and decay in a periodic square (2-D)
#
# The pattern keeps its shape. It moves with the stream (U, V) and fades as exp(-2 nu t), so
# u = U + sin(x - Ut) cos(y - Vt) exp(-2 nu t). Double n, and the error falls by four.

parameters:
  n: 64
  nu: 0.05
  U: 1                  # without a stream, the pressure would cancel all of the advection
  V: 0.5

grid:
  cells: [n, n]
  size: [2*pi, 2*pi]
  periodic: [x, y]

flow:
  model: navier-stokes
  viscosity: nu
  initial: [U + sin(x)*cos(y), V - cos(x)*sin(y)]

time:
  end: 1

output:
  every: 0.1
  fields: [velocity, p, vorticity]
