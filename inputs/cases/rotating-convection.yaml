# Convection in a layer that spins fast, and so gathers into slender columns (3-D)
#
# The units are the depth, the temperature difference and the speed of free fall under that
# difference. With a larger Rossby number, the columns break up into plumes.

parameters:
  Ra: 3e7
  Pr: 4.3               # water at 40 °C
  Rossby: 0.15
  kappa: 1/sqrt(Ra*Pr)
  width: 1
  n: 64                 # cells over the depth

grid:
  cells: [1.25*width*n, 1.25*width*n, n]
  size: [width, width, 1]
  periodic: [x, y]
  stretch: {z: {tanh: 1.5}}     # finer in the Ekman layers on the plates

flow:
  model: navier-stokes
  viscosity: Pr*kappa
  coriolis: 1/Rossby
  buoyancy: {T: [0, 0, 1]}

scalars:
  T:
    diffusivity: kappa
    initial: 0.5 - z + 0.05*noise(1)*sin(pi*z)
    boundaries:
      zmin: {value: 0.5}
      zmax: {value: -0.5}

time:
  end: 80

output:
  every: 2
  fields: []
  slices: {upper: {z: 0.9}}
  profiles: {mean: {along: z, start: 40}}
  spectra: {middle: {at: {z: 0.5}, start: 80}}
