grid: {cells: [12, 11, 10], size: [2*pi, 2*pi, 2*pi], periodic: [x, y, z]}
flow:
  model: navier-stokes
  viscosity: 0.01
  initial: [sin(x)*cos(y)*cos(z), -cos(x)*sin(y)*cos(z), 0.1 * noise(1)]
scalars:
  C: {diffusivity: 0.01, initial: x > 2 && y < 3}
time: {end: 1}
output:
  fields: [velocity, vorticity]
  profiles: {mean: {along: y}}
  means: {start: 0.2, covariances: [[u, C]]}
  spectra: {shells: {}, line: {along: z, at: {x: 1}}}
  integrals: {enstrophy: vorticity^2, part: C*(x < 3)}
