# Lock exchange: heavy and light fluid run under and over each other (2-D)
#
# The case of Haertel, Meiburg and Necker (2000), in units of the half-depth and the buoyancy
# velocity. The fronts move at 0.574 between walls, and at 0.675 with boundaries.default=slip.

parameters:
  n: 64
  Gr: 1.25e6
  Sc: 0.71

grid:
  cells: [10*n, n]
  size: [20, 2]
  origin: [-10, 0]

flow:
  model: navier-stokes
  viscosity: 1/sqrt(Gr)
  buoyancy: {density: [0, -1]}
  boundaries: {default: wall}

scalars:
  density:
    diffusivity: 1/(sqrt(Gr)*Sc)
    initial: 0.5*erfc(x/0.03)

time:
  end: 12

output:
  every: 0.5
  fields: [density, vorticity]
  probes: {a: [4, 0.25], b: [5, 0.25], c: [6, 0.25]}
