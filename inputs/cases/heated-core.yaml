# A heated core in still fluid, inside a cold shell (2-D)
#
# The temperature is a parabola in the core and a logarithm in the fluid, with a jump between them
# of the contact resistance times the flux. All of the core's 0.16π enters the fluid.

parameters:
  n: 64

grid:
  cells: [n, n]
  size: [2.2, 2.2]
  origin: [-1.1, -1.1]
  solids:
    core: x^2 + y^2 < 0.4^2
    shell: x^2 + y^2 > 1

scalars:
  T:
    conductivity: 1
    solids:             # T lives in the core too
      core: {conductivity: 10, source: 1, contact_resistance: 0.1}
    boundaries:         # but ends at the shell
      shell: {value: 0}
