# A solute front that enters a column of sand and spreads by dispersion (1-D)
#
# Units are metres and days. Ogata and Banks (1961) give the concentration in closed form.

parameters:
  q: 0.1            # Darcy velocity
  porosity: 0.25
  alpha: 0.5        # dispersivity

grid:
  cells: [400]
  size: [100]

flow:
  model: darcy
  permeability: 5
  boundaries:
    xmin: {flux: q}
    xmax: {pressure: 0}

scalars:
  C:
    capacity: porosity
    fluid_capacity: 1
    dispersivity: {longitudinal: alpha}
    boundaries:
      xmin: {value: 1}      # or {inflow: 1}, which fixes only what the water brings

time:
  end: 120

output:
  every: 10
  probes:
    middle: [40]
  lines:
    column: {from: [0], to: [100], points: 201}
