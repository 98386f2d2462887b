# A front in a rotating ocean slumps, and breaks into eddies (3-D)
#
# Metres and seconds; b is the buoyancy. The lid is rigid, and f varies with latitude.

parameters:
  day: 86400
  f: -1.03e-4           # at 45° south
  beta: 1.62e-11
  n: 48

grid:
  cells: [n, n, 8]
  size: [1000e3, 1000e3, 1000]
  origin: [0, -500e3, -1000]
  periodic: [x]

flow:
  model: navier-stokes
  viscosity: 1e-4
  advection: upwind
  coriolis: f + beta*y
  buoyancy: {b: [0, 0, 1]}
  boundaries: {default: slip}

scalars:
  b: {initial: "1e-5*z + 0.01*min(max(y/100e3 + 0.5, 0), 1) + 1.7e-4*noise(1)"}

time: {end: 20*day}
output: {every: day/2, slices: {surface: {z: 0}}, profiles: {zonal: {along: z}}}
