# The onset of Rayleigh-Bénard convection between rigid plates (2-D)
#
# A faint pair of rolls grows if Ra is above 1707.76 and fades if it is below, whatever Pr is:
# watch kinetic_energy in history.csv. The units are the depth, the temperature difference and the
# time that heat takes to diffuse across.

parameters:
  Ra: 1730
  Pr: 1
  k: 3.117              # the wavenumber that is the first to grow
  n: 48

grid:
  cells: [n, n]
  size: [2*pi/k, 1]
  periodic: [x]
  stretch: {y: {tanh: 1}}

flow:
  model: navier-stokes
  viscosity: Pr
  buoyancy: {T: [0, Ra*Pr]}

scalars:
  T:
    diffusivity: 1
    advection: central
    initial: 0.5 - y + 1e-4 * cos(k*x) * sin(pi*y)
    boundaries:
      ymin: {value: 0.5}
      ymax: {value: -0.5}

time:
  end: 2
  step: 0.002
