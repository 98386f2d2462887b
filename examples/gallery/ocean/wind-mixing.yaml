# Wind, cooling and evaporation stir the top of the ocean, by large-eddy simulation (3-D)
#
# Metres, seconds, °C and g/kg. The density is linear in T and S.

parameters:
  cooling: 200 / (1026*3991)            # 200 W/m²
  stress: 1.2/1026 * 2e-3 * 10^2        # of a wind of 10 m/s
  evaporation: 1e-3/3600
  n: 64

grid:
  cells: [2*n, 2*n, n]
  size: [128, 128, 64]
  origin: [0, 0, -64]
  periodic: [x, y]
  stretch: {z: {ratio: 0.4^(1/n)}}

flow:
  model: navier-stokes
  viscosity: 1e-6
  subgrid: amd
  coriolis: 1e-4
  buoyancy: {T: [0, 0, 9.81*2.6e-4], S: [0, 0, -9.81*7.4e-4]}
  initial: [1e-4*noise(1), 0, 1e-4*noise(2)]
  boundaries: {zmin: slip, zmax: {stress: [stress, 0, 0]}}

scalars:
  T: {diffusivity: 1.4e-7, reference: 20, initial: 20 + 0.01*z, boundaries: {zmax: {flux: -cooling}}}
  S: {diffusivity: 1e-9, reference: 35, initial: 35, boundaries: {zmax: {flux: evaporation*S}}}

time: {end: 7200}
output: {every: 180, fields: [], slices: {top: {z: -4}}, integrals: {heat: T, salt: S}}
