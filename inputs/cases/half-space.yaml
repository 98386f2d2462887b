# Oceanic lithosphere cooling from its surface for 50 million years (1-D, transient)
#
# Units are metres, seconds, watts and degrees Celsius; x is the depth. The temperature is
# 1300 erf(x / (2 sqrt(κt))), with the diffusivity κ = conductivity / capacity.

parameters:
  km: 1000
  Myr: 1e6 * 365.25 * 86400

grid:
  cells: [400]
  size: [400*km]        # deep enough for the bottom to feel nothing

scalars:
  T:
    conductivity: 3.3
    capacity: 3300 * 1000       # density times specific heat
    initial: 1300
    boundaries:
      xmin: {value: 0}

time:
  end: 50*Myr
  tolerance: 1e-7       # the steps start short and grow, to keep this error

output:
  every: 5*Myr
  probes:
    at-50-km: [50*km]
