# Waves and wind drive rolls along the wind, by large-eddy simulation (3-D)
#
# The velocity is the Lagrangian mean, on which the shear of the waves' Stokes drift acts like a
# rotation (Craik and Leibovich). Metres and seconds; b is the buoyancy.

parameters:
  k: 2*pi/60            # the waves are 60 m long, and have an amplitude of 0.8 m
  drift: 0.8^2 * k * sqrt(9.81*k)
  stress: 3.72e-5
  f: 1e-4
  N2: 1.936e-5
  n: 64

fields: {shear: 2*k*drift*exp(2*k*z)}

grid: {cells: [2*n, 2*n, n], size: [128, 128, 64], origin: [0, 0, -64], periodic: [x, y]}

flow:
  model: navier-stokes
  viscosity: 1e-6
  subgrid: amd
  coriolis: f
  force: [shear*w, 0, -shear*u]
  buoyancy: {b: [0, 0, 1]}
  initial: [1e-3*noise(1)*exp(z/4), 0, 1e-3*noise(2)*exp(z/4)]
  boundaries: {zmin: slip, zmax: {stress: [stress, 0, 0]}}

scalars:
  b: {initial: "N2*min(z, -33)", boundaries: {zmax: {flux: -2.307e-8}}}

time: {end: 4*3600}
output:
  every: 360
  fields: []
  slices: {top: {z: -8}}
  profiles: {mean: {along: z, start: 3600}}
  integrals: {along: u, across: v}
