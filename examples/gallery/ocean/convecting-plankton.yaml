# Plankton bloom once the cooling that has mixed them into the dark dies down (a section)
#
# Metres and seconds; b is the buoyancy.

parameters: {hour: 3600, day: 24*hour, N2: 1e-4, kappa: 1e-4, n: 64}

grid: {cells: [n, 1, n], size: [64, 1, 64], origin: [0, 0, -64], periodic: [x, y]}

flow:
  model: navier-stokes
  viscosity: kappa
  advection: upwind
  coriolis: 1e-4
  buoyancy: {b: [0, 0, 1]}
  boundaries: {default: slip}

scalars:
  P:
    diffusivity: kappa
    initial: 1
    reactions: {P: (exp(z/5) - 0.1) / day}      # they grow in the light, and are eaten everywhere
  b:
    diffusivity: kappa
    initial: N2 * (min(z, -32) + 0.01*noise(1)*exp(z/4))
    boundaries:
      zmin: {flux: -kappa*N2}
      zmax: {flux: -1e-8 * exp(-(t/(2*hour))^4 / 24)}

time: {end: day}
output: {every: hour/2, integrals: {plankton: P, buoyancy: b}}
