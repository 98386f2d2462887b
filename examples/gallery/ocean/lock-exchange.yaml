# Dense water runs down a shelf, under light water that runs up it (2-D)
#
# Metres and seconds; b is the buoyancy. The lid is rigid, and the eddy viscosity uniform.

parameters: {hour: 3600, n: 64}

grid:
  cells: [2*n, n]
  size: [8000, 50]
  origin: [-1000, -50]
  solids: {shelf: y < -50 + x/320}

flow:
  model: navier-stokes
  viscosity: 0.01
  advection: upwind
  buoyancy: {b: [0, 1]}
  boundaries: {ymax: slip}

scalars:
  b: {diffusivity: 1e-3, initial: "x > 4000 ? 0.01 : 0.06"}

time: {end: 6*hour}
output: {every: hour/8, integrals: {buoyancy: b, lift: y*b}}
