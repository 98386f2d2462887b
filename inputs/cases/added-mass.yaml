# A cylinder accelerated from rest in an inviscid fluid, inside a wider one (2-D)
#
# While the two are concentric, the fluid resists as a mass of πa²(b² + a²)/(b² - a²) would, for
# radii a and b. history.csv has the force.

parameters:
  n: 64

grid:
  cells: [n, n]
  size: [4.4, 4.4]
  origin: [-2.2, -2.2]
  solids:
    rod: {shape: x^2 + y^2 < 0.5^2, offset: [t^2/2, 0]}
    shell: x^2 + y^2 > 2^2

flow:
  model: navier-stokes
  viscosity: 0

time:
  end: 0.25
