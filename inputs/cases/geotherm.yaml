# The steady temperature of continental crust, with heat production that fades with depth (1-D)
#
# Units are metres, watts and degrees Celsius; x is the depth.

parameters:
  km: 1000
  production: 2.5e-6    # W/m³ at the surface
  fade: 10*km           # the depth over which it falls by a factor e

grid:
  cells: [160]
  size: [40*km]

scalars:
  T:
    conductivity: 2.5
    source: production * exp(-x/fade)
    boundaries:
      xmin: {value: 10}
      xmax: {flux: 0.03}        # W/m² from the mantle; a positive flux enters the domain

solver:
  tolerance: 1e-12

output:
  probes:
    moho: [40*km]
  lines:
    geotherm: {from: [0], to: [40*km], points: 81}
