# Two plates that heave and pitch, one behind the other (2-D)
#
# The thrust of the second depends on how it meets the wake of the first. Vary parameters.phase, and
# compare force_statistics.back.x.mean.

parameters:
  phase: pi/2
  Re: 1000
  St: 0.3
  omega: pi*St
  pitch: atan(pi*St) - pi/18
  n: 32

grid:
  cells: [8*n, 4*n]
  size: [8, 4]
  origin: [-2, -2]
  solids:
    front:
      shape: &plate max(abs(x - 0.25) - 0.5, 0)^2 + y^2 < max(1/16, 1/n)^2
      offset: [0, sin(omega*t)]
      angle: -pitch * cos(omega*t)
    back:
      shape: *plate
      offset: [3, sin(omega*t + phase)]
      angle: -pitch * cos(omega*t + phase)

flow:
  model: navier-stokes
  viscosity: 1/Re
  advection: upwind
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 6 * 2*pi/omega}
output: {every: 1, fields: [velocity, vorticity]}
