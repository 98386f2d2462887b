# The Taylor-Green vortex at Re 1600: smooth eddies break down into turbulence (3-D)
#
# Resolved, the dissipation in history.csv peaks at 0.01286 near t = 9. That takes a GPU and
# --set parameters.n=512; this grid shows the large eddies only.

parameters:
  n: 64
  Re: 1600

grid:
  cells: [n, n, n]
  size: [2*pi, 2*pi, 2*pi]
  periodic: [x, y, z]

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [sin(x)*cos(y)*cos(z), -cos(x)*sin(y)*cos(z), 0]

time:
  end: 10

output:
  every: 2
  fields: [velocity, Q]         # a contour of Q > 0 draws the vortex tubes
