# Stokes flow made to have a known solution, with a viscosity that spans six orders (2-D)
#
# The force follows from u = b sin(a x) cos(b y), v = -a cos(a x) sin(b y), the viscosity
# mu = exp(k x + m y) and p = mu cos(a x). Double n, and the error falls by four.

parameters: {n: 32, a: pi, b: 2*pi, k: 4*log(10), m: 2*log(10)}

grid:
  cells: [n, n]
  size: [1, 1]

flow:
  model: stokes
  viscosity: exp(k*x + m*y)
  force:
    - >
      exp(k*x + m*y) * (k * cos(a*x) - a * sin(a*x) + (a^2 + b^2) * b * sin(a*x) * cos(b*y)
      - 2*k*a*b * cos(a*x) * cos(b*y) - m * (a^2 - b^2) * sin(a*x) * sin(b*y))
    - >
      exp(k*x + m*y) * (m * cos(a*x) - (a^2 + b^2) * a * cos(a*x) * sin(b*y)
      + 2*m*a*b * cos(a*x) * cos(b*y) - k * (a^2 - b^2) * sin(a*x) * sin(b*y))
  boundaries:
    xmin: slip
    ymin: slip
    xmax: {velocity: [0, a * sin(b*y)]}
    ymax: {velocity: [b * sin(a*x), 0]}
