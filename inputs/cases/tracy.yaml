# Soil water: Tracy's exact solution for infiltration into a square of Gardner's soil (2-D)
#
# Without `time`, this is the steady state. Metres and days.

parameters: {n: 32, L: 15.24, a: 0.164, dry: -15.24}

grid:
  cells: [n, n]
  size: [L, L]

flow:
  model: darcy
  permeability: 0.1
  soil:
    water_content: 0.15 + 0.30*exp(a*psi)
    relative_permeability: exp(a*psi)
  initial: y + dry
  boundaries:
    ymin: {pressure: dry}
    ymax: {pressure: L + ln(exp(a*dry) + (1 - exp(a*dry))*(1 - cos(2*pi*x/L))/2) / a}
