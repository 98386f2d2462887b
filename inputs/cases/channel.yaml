# Turbulent flow between two walls, at a friction Reynolds number of 180 (3-D)
#
# The case of Moser, Kim and Mansour (1999), in units of the half-height and the bulk velocity.
# The mean of driving_force_x in history.csv is the square of the friction velocity, and
# profiles/mean.csv has the mean flow and the Reynolds stresses.
#
# This grid is turbulent but coarse. On a GPU, use --set parameters.n=128: the cells are then 8.7
# wall units long, 3.9 wide, and from 0.6 to 5.3 high.

parameters:
  n: 48
  Re: 178.12 * 15.68    # their friction Reynolds number, times their bulk velocity in wall units
  kick: 0.15            # strength of the first disturbance

grid:
  cells: [2*n, 1.5*n, n]
  size: [4*pi, 4*pi/3, 2]
  origin: [0, 0, -1]
  periodic: [x, y]
  stretch: {z: {tanh: 1.8}}

flow:
  model: navier-stokes
  viscosity: 1/Re
  bulk_velocity: 1      # held by a uniform force along x
  # The laminar parabola is stable at this Re, so it needs a strong push. Rolls along the stream
  # lift streaks from the walls, waves bend the streaks, and the noise breaks their symmetry.
  initial:
    - (1 - z^2) * (1.5 + kick*noise(1))
    - kick * (1 - z^2) * (4/3*z*sin(3*y) + sin(x) + z*cos(2*x) + noise(2))
    - kick * (1 - z^2)^2 * (cos(3*y) + sin(1.5*x + 4.5*y) + noise(3))

time:
  end: 600

output:
  every: 50
  fields: []            # no whole frames, only the slices
  slices:
    streaks: {z: -0.92} # 15 wall units from the wall
    side: {y: 2}
  profiles:
    mean: {along: z, start: 150}
