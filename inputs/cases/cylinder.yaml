# Vortices shed by a cylinder in a channel, at Re 100 (2-D)
#
# Benchmark 2D-2 of Schäfer and Turek (1996). With --set parameters.peak=0.3 it is their steady
# 2D-1, at Re 20. history.csv has the force on the cylinder; divide it by mean² D/2 for the drag and
# lift coefficients, where the mean inflow is 2/3 of the peak.

parameters:
  peak: 1.5             # of the inflow
  D: 0.1
  H: 0.41
  n: 128                # cells across the channel

grid:
  cells: [2.5*n, n]
  size: [2.2, H]
  stretch: {x: {ratio: 12^(1/(2.5*n))}}         # square cells at the cylinder, long ones far behind
  solids:
    cylinder: (x - 0.2)^2 + (y - 0.2)^2 < (D/2)^2       # a little below the middle

flow:
  model: navier-stokes
  viscosity: 0.001
  initial: [4*peak * y*(H - y)/H^2, 0]
  boundaries:
    xmin: {velocity: [4*peak * y*(H - y)/H^2, 0]}
    xmax: outflow

time:
  end: 5                # the shedding is periodic from about t = 3.5 on

output:
  every: 0.05
  fields: [velocity, p, vorticity]
  probes:
    wake: [0.4, 0.2]
    front: [0.2 - D/2, 0.2]
    back: [0.2 + D/2, 0.2]
