# A five-spot waterflood: one injector, and four producers at the corners (3-D)
#
# The middle layers are the most permeable, so water breaks through there first, while gravity pulls
# it down. The injector holds its rate as long as its pressure allows.
#
# Units are metres, days, bar, mD and cP. history.csv and the report have each well's rates, totals,
# water cut and pressure.

grid:
  cells: [41, 41, 6]
  size: [410, 410, 18]
  origin: [0, 0, -2018]

flow:
  model: two-phase
  units: metric
  gravity: 9.81
  permeability:
    - &plan 100*exp(1.5*cos((z + 2009)/3) + 0.8*sin(x/50 + y/90)*cos(y/60))
    - *plan
    - 10
  porosity: 0.22
  rock: {compressibility: 4e-5, reference: 200}
  water: {density: 1020, viscosity: 0.5, compressibility: 4e-5, reference: 200}
  oil: {density: 850, viscosity: 3, volume_factor: 1.1, compressibility: 1e-4, reference: 200}
  curves:
    table:   # saturation, the relative permeabilities of water and oil, capillary pressure
      - [0.2, 0, 0.9, 0.5]
      - [0.3, 0.012, 0.6, 0.25]
      - [0.4, 0.05, 0.36, 0.15]
      - [0.5, 0.11, 0.18, 0.1]
      - [0.6, 0.2, 0.07, 0.06]
      - [0.7, 0.31, 0.015, 0.03]
      - [0.8, 0.45, 0, 0]
  initial:
    equilibrium: {pressure: 200, at: -2000, contact: -2100}
  wells:
    - {name: I, at: [205, 205], radius: 0.1, injects: true, rate: 300, pressure: 230}
    - {name: P1, at: [5, 5], radius: 0.1, pressure: 180}
    - {name: P2, at: [405, 5], radius: 0.1, pressure: 180}
    - {name: P3, at: [405, 405], radius: 0.1, pressure: 180}
    - {name: P4, at: [5, 405], radius: 0.1, pressure: 180, rate: 60}

time: {end: 1500, tolerance: 0.02}

output:
  every: 250
