# A transient problem made to have a known solution, for measuring the order in time (3-D)
#
# The source makes T = sin(πx) sin(2πy) sin(πz) cos(ωt) at the cell centres. It uses the rate at
# which that mode decays on this very grid, so the only error left is that of the time steps.

parameters:
  n: 12
  kappa: 0.05
  omega: 4
  decay: kappa * 4*n^2 * (2*sin(pi/(2*n))^2 + sin(pi/n)^2)

grid:
  cells: [n, n, n]
  size: [1, 1, 1]

scalars:
  T:
    diffusivity: kappa
    initial: sin(pi*x) * sin(2*pi*y) * sin(pi*z)
    source: sin(pi*x) * sin(2*pi*y) * sin(pi*z) * (decay*cos(omega*t) - omega*sin(omega*t))
    boundaries:
      default: {value: 0}

time:
  end: 1
  step: 1/80            # halve it, and the error falls by four
  scheme: implicit      # or adi

solver:
  tolerance: 1e-12
