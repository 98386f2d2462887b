# A steady problem made to have a known solution, for measuring the order in space (3-D)
#
# The source and the conditions follow from T = sin(a x + b y + c z) and the conductivity
# k = exp(x - y/2 + z/3). Double n, and the error falls by four.

parameters: {n: 20, a: 2, b: 3, c: -1.5}

grid:
  cells: [n, n, n]
  size: [1, 0.8, 1.2]

scalars:
  T:
    conductivity: exp(x - y/2 + z/3)
    source: >
      exp(x - y/2 + z/3)
      * ((a^2 + b^2 + c^2) * sin(a*x + b*y + c*z) - (a - b/2 + c/3) * cos(a*x + b*y + c*z))
    boundaries:
      xmax:
        flux: exp(x - y/2 + z/3) * a * cos(a*x + b*y + c*z)
      ymin:
        transfer: 4
        ambient: sin(a*x + b*y + c*z) - exp(x - y/2 + z/3) * b * cos(a*x + b*y + c*z) / 4
      default:
        value: sin(a*x + b*y + c*z)

solver:
  tolerance: 1e-11
