# The tide over a seamount sends out beams of internal waves (a section)
#
# Metres and seconds; b is the buoyancy. The lid is rigid.

parameters:
  period: 12.421*3600
  omega: 2*pi/period
  f: -1.03e-4           # at 45° south
  speed: 0.1*omega*20e3
  n: 128

grid:
  cells: [2*n, 1, n]
  size: [2000e3, 8e3, 2000]
  origin: [-1000e3, 0, -2000]
  periodic: [x, y]
  solids: {seamount: z < -2000 + 250*exp(-(x/20e3)^2/2)}

flow:
  model: navier-stokes
  viscosity: 1e-4
  advection: upwind
  coriolis: f
  force: [-speed*(omega^2 - f^2)/omega * sin(omega*t), 0, 0]
  buoyancy: {b: [0, 0, 1]}
  initial: [speed, 0, 0]
  boundaries: {default: slip}

scalars:
  b: {initial: 1e-4*z}

time: {end: 8*period}
output: {every: period/6, probes: {far: [-900e3, 4e3, -1000]}, means: {start: 4*period}}
