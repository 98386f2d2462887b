# A packet of waves in a stratified, rotating fluid (a section of a 3-D grid)
#
# Its crests move up, and its energy moves down. One periodic cell along y lets the water move that
# way too.

parameters:
  f: 0.2                # the buoyancy frequency is 1
  k: 8
  m: 16
  omega: sqrt((k^2 + f^2*m^2) / (k^2 + m^2))
  n: 256

fields:
  packet: 1e-4 * exp(-(x^2 + z^2) / 0.35)
  phase: k*x + m*z

grid: {cells: [n, 1, n], size: [2*pi, 1, 2*pi], origin: [-pi, 0, -pi], periodic: [x, y]}

flow:
  model: navier-stokes
  viscosity: 1e-6
  coriolis: f
  buoyancy: {b: [0, 0, 1]}
  initial: [packet*cos(phase), packet*f/omega*sin(phase), -packet*k/m*cos(phase)]
  boundaries: {default: slip}

scalars:
  b: {advection: central, initial: z - packet*k/m/omega*sin(phase)}

time: {end: 4*pi/omega, step: 0.1}
output:
  every: 0.1*pi/omega
  integrals: {rise: w^2, height: z*w^2}
