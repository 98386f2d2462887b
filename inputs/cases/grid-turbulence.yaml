# Isotropic turbulence that decays, by large-eddy simulation (3-D)
#
# The box and the air of Comte-Bellot and Corrsin (1971), in cm and s. `septa verify grid-turbulence`
# starts it from their spectrum; here it starts from a few large eddies and some noise.

parameters:
  n: 64
  L: 18*pi
  k: 8*pi/L

grid:
  cells: [n, n, n]
  size: [L, L, L]
  periodic: [x, y, z]

flow:
  model: navier-stokes
  viscosity: 0.15
  subgrid: amd
  initial:
    - 20*(sin(k*y) + cos(1.25*k*z) + noise(1))
    - 20*(sin(k*z) + cos(0.75*k*x) + noise(2))
    - 20*(sin(k*x) + cos(1.5*k*y) + noise(3))

time:
  end: 2

output:
  every: 0.5
  fields: [velocity, Q, eddy_viscosity]
