# A blob of dye, wound into a spiral by a prescribed flow and then unwound again (2-D)
#
# The flow reverses half-way, so the last frame should equal the first: the difference is the error
# of the advection scheme. The dye stays between 0 and 1 throughout. To see what the limiter
# prevents, try: --set scalars.dye.advection=central

parameters:
  n: 128
  period: 4
  radius: 0.15

grid:
  cells: [n, n]
  size: [1, 1]

flow:
  model: prescribed     # the velocity is given, and nothing is solved for it
  velocity:
    - sin(pi*x)^2 * sin(2*pi*y) * cos(pi*t/period)
    - -sin(2*pi*x) * sin(pi*y)^2 * cos(pi*t/period)

scalars:
  dye:                  # without a diffusivity, it is only carried
    initial: exp(-2 * ((x - 0.5)^2 + (y - 0.75)^2) / radius^2)

time:
  end: period

output:
  every: period/20
