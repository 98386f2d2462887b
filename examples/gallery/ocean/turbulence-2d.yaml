# Noise gathers into ever fewer, larger vortices (2-D)

parameters: {n: 128}

grid: {cells: [n, n], size: [2*pi, 2*pi], periodic: [x, y]}

flow:
  model: navier-stokes
  viscosity: 1e-5
  advection: upwind
  initial: [noise(1)/2, noise(2)/2]

time: {end: 50}
output:
  every: 1.25
  fields: [velocity, vorticity]
  integrals: {enstrophy: vorticity^2/2}
  spectra: {last: {start: 50}}
