# Couette flow between a turning cylinder and one at rest (2-D)
#
# The swirl is (1/r - r)/3, and the torque on the rod is -4π/3. The rod keeps its place, so its
# wall just slides. Inertia changes only the pressure: try --set flow.model=navier-stokes

parameters:
  n: 64

grid:
  cells: [n, n]
  size: [2.2, 2.2]
  origin: [-1.1, -1.1]
  solids:
    rod: x^2 + y^2 < 0.5^2
    shell: x^2 + y^2 > 1

flow:
  model: stokes
  viscosity: 1
  boundaries:
    rod: {velocity: [-y, x]}
