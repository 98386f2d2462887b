# Steady convection of a mantle heated from below, whose viscosity may fall with temperature (2-D)
#
# The benchmarks of Blankenbach et al. (1989): 1a as it stands, 1b and 1c with Ra 1e5 and 1e6, and
# 2a with contrast 1000. The units are the depth, the temperature difference and the time that heat
# takes to diffuse across. So -boundary_flux.T.ymax is the Nusselt number, and the rms velocity is
# sqrt(2 kinetic_energy). To watch the cell form, add time: {end: 0.25}.

parameters:
  Ra: 1e4               # with the viscosity at the top
  contrast: 1           # the viscosity at the top over that at the bottom
  n: 128

grid:
  cells: [n, n]
  size: [1, 1]
  stretch: {x: {tanh: 1.2}, y: {tanh: 1.2}}     # for the plumes and the boundary layers

flow:
  model: stokes
  viscosity: contrast^(-T)
  buoyancy: {T: [0, Ra]}
  boundaries: {default: slip}

scalars:
  T:
    diffusivity: 1
    initial: 1 - y + 0.1 * cos(pi*x) * sin(pi*y)        # one cell, which rises at x = 0
    boundaries:                 # the sides are insulated
      ymin: {value: 1}
      ymax: {value: 0}

output:
  lines:
    middle: {from: [0.5, 0], to: [0.5, 1]}
