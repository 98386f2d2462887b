# The vortex street behind a circle, and its mean flow (2-D)
#
# force_statistics.circle.y.frequency in the summary is the Strouhal number.

parameters: {Re: 500, n: 32}    # n cells across the circle

grid:
  cells: [6*n, 4*n]
  size: [6, 4]
  origin: [-2, -2]
  solids: {circle: x^2 + (y - 0.03)^2 < 0.25}   # off the axis, so that it sheds sooner

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 80}
output: {every: 0.85, fields: [velocity, vorticity], means: {start: 40, covariances: [[u, v]]}}
