# Natural convection of air in a square box with a hot and a cold side (2-D)
#
# The benchmark of de Vahl Davis (1983). The units are the side, the temperature difference and the
# time that heat takes to diffuse across, so boundary_flux.T.xmin is the Nusselt number.

parameters:
  Ra: 1e6
  Pr: 0.71
  n: 96

grid:
  cells: [n, n]
  size: [1, 1]
  stretch: {x: {tanh: 1.8}, y: {tanh: 1.2}}     # the layers on the hot and cold sides are thinnest

flow:
  model: navier-stokes
  viscosity: Pr
  buoyancy: {T: [0, Ra*Pr]}     # force for each unit of T

scalars:
  T:
    diffusivity: 1
    advection: central          # T is smooth on this grid, and central allows longer steps
    initial: 0.5 - x
    boundaries:                 # the top and bottom are insulated
      xmin: {value: 0.5}
      xmax: {value: -0.5}

time:
  end: 2
  steady: 1e-3          # stops earlier, once little change is left to come

output:
  lines:
    vertical: {from: [0.5, 0], to: [0.5, 1]}
    horizontal: {from: [0, 0.5], to: [1, 0.5]}
