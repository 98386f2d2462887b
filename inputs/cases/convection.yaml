# Plumes in a layer of water that is heated from below and cooled from above (2-D)
#
# Rayleigh-Bénard convection. The units are the depth, the temperature difference and the speed of
# free fall under that difference. boundary_flux.T.ymin, over width × kappa, is the Nusselt number.
# For finer plumes, try: --set parameters.Ra=3e8 --set parameters.n=320

parameters:
  Ra: 3e7
  Pr: 4.3               # water at 40 °C
  kappa: 1/sqrt(Ra*Pr)
  width: 3
  n: 160                # cells over the depth

grid:
  cells: [width*n, n]
  size: [width, 1]
  periodic: [x]
  stretch: {y: {tanh: 1}}       # finer in the layers on the plates

flow:
  model: navier-stokes
  viscosity: Pr*kappa
  buoyancy: {T: [0, 1]}         # warm fluid rises

scalars:
  T:
    diffusivity: kappa
    # At the mean temperature, but for a thin, slightly uneven layer on each plate.
    initial: 0.5 * (exp(-y/0.02) - exp((y - 1)/0.02)) * (1 + 0.2*noise(1))
    boundaries:
      ymin: {value: 0.5}
      ymax: {value: -0.5}

time:
  end: 20

output:
  every: 0.5
  fields: [T, velocity]
