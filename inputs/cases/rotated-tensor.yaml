# Conduction in a layered material tilted against the grid, with a full tensor (2-D)
#
# The source and the conditions are made so that T = sin(gx x + gy y). The gradient (gx, gy) is
# the one that drives heat along x alone, so none crosses the insulated sides at ymin and ymax.

parameters:
  along: 4              # conductivity along the layers
  across: 1
  tilt: 30 * pi/180
  kxx: along*cos(tilt)^2 + across*sin(tilt)^2
  kyy: along*sin(tilt)^2 + across*cos(tilt)^2
  kxy: (along - across) * sin(tilt) * cos(tilt)
  drive: 6              # the tensor times (gx, gy) is (drive, 0)
  gx: drive * kyy / (along*across)
  gy: -drive * kxy / (along*across)
  h: 5                  # heat transfer coefficient

grid:
  cells: [64, 64]
  size: [1, 1]

scalars:
  T:
    conductivity: {xx: kxx, yy: kyy, xy: kxy}
    source: drive * gx * sin(gx*x + gy*y)
    boundaries:
      xmin: {value: sin(gx*x + gy*y)}
      xmax:
        transfer: h
        ambient: sin(gx*x + gy*y) + drive/h * cos(gx*x + gy*y)

solver:
  tolerance: 1e-11
