# A plane inertial wave in a rotating fluid without viscosity (3-D)
#
# Its crests lie at 45 degrees to the axis of rotation, so its frequency is f/sqrt(2). It is an exact
# solution at any amplitude: v = A sin(x + z - f t/sqrt(2)). The run covers one period.

parameters:
  n: 32
  f: 1
  A: 0.2

grid:
  cells: [n, 1, n]
  size: [2*pi, 1, 2*pi]
  periodic: [x, y, z]

flow:
  model: navier-stokes
  viscosity: 0
  coriolis: f
  initial: [A*cos(x + z)/sqrt(2), A*sin(x + z), -A*cos(x + z)/sqrt(2)]

time:
  end: 2*pi*sqrt(2)/f

output:
  every: 0.5/f
  fields: [velocity]
