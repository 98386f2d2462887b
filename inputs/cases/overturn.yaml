# A light layer that rises through a creeping fluid: the Rayleigh-Taylor instability (2-D)
#
# Case 1a of van Keken et al. (1997). The rms velocity, sqrt(2 kinetic_energy), peaks at 0.00309
# near t = 209, as the first diapir rises.

parameters:
  n: 96
  width: 0.9142

grid:
  cells: [n, n]
  size: [width, 1]

flow:
  model: stokes
  viscosity: 1
  buoyancy: {c: [0, 1]}
  boundaries: {xmin: slip, xmax: slip, default: wall}

scalars:
  c:                    # 1 in the light layer
    diffusivity: 0
    initial: y < 0.2 + 0.02 * cos(pi * x / width)

time:
  end: 250

output:
  every: 25
