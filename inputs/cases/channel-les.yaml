# Turbulent flow between two walls at a friction Reynolds number of 590, by large eddies (3-D)
#
# The case of Moser, Kim and Mansour (1999), in units of the half-height and the bulk velocity.
# The law of the wall stands in for the viscous layers, so a coarse, even grid will do. The mean of
# driving_force_x in history.csv is the square of the friction velocity.
#
# To resolve those layers instead: --set parameters.n=48
#   --set grid.stretch.z.tanh=2.2 --set flow.boundaries.default=wall

parameters:
  n: 24
  Re: 10953
  kick: 0.15            # strength of the first disturbance

grid:
  cells: [4*n/3, 4*n/3, n]
  size: [2*pi, pi, 2]
  origin: [0, 0, -1]
  periodic: [x, y]

flow:
  model: navier-stokes
  viscosity: 1/Re
  subgrid: amd
  bulk_velocity: 1
  initial:
    - (1 - z^8) * (1.125 + kick*noise(1))
    - kick * (1 - z^2) * (z*sin(4*y) + sin(x) + z*cos(2*x) + noise(2))
    - kick * (1 - z^2)^2 * (cos(4*y) + sin(3*x + 6*y) + noise(3))
  boundaries:
    default: {type: wall, roughness: 0}

time:
  end: 300

output:
  every: 50
  fields: []
  slices:
    side: {y: 1.5}
  profiles:
    mean: {along: z, start: 100}
