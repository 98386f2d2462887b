# Groundwater: a layered aquifer with recharge, two wells, a river and a drain (3-D)
#
# Units are metres and days. With the hydraulic conductivity for `permeability`, p is the head.
# summary.json has the budget: each well, each exchange, and the lake at xmax.
# scripts/compare_modflow.py builds the same model in MODFLOW 6.

parameters:
  n: 100                # cells along x
  dx: 5000/n
  recharge: 0.0004      # m/day
  dz: 10                # thickness of a layer

grid:
  cells: [n, 0.8*n, 5]
  size: [5000, 4000, 5*dz]

flow:
  model: darcy
  permeability:         # m/day: from 0.4 to 160 along the layers, a tenth of that across them
    - &along 8 * exp(2*sin(x/310 + z/7)*cos(y/270) + sin((x + y)/140 + z/3))
    - *along
    - 0.8 * exp(2*sin(x/310 + z/7)*cos(y/270) + sin((x + y)/140 + z/3))
  source: (z > 4*dz) * recharge / dz
  wells:                # in the centres of their cells, as MODFLOW has them
    - {name: town, at: [(floor(1510/dx) + 0.5)*dx, (floor(1010/dx) + 0.5)*dx],
       z: [40, 10], radius: 0.2, rate: -4000}
    - {name: mine, at: [(floor(3510/dx) + 0.5)*dx, (floor(3010/dx) + 0.5)*dx],
       z: [20, 0], radius: 0.2, pressure: 56}
  exchanges:            # each brings conductance * (stage - max(p, bottom)) into a unit of volume
    - name: river
      where: z > 4*dz && abs(y - 2000 - 600*sin(x/800)) < 60
      conductance: 0.01 / dz        # the bed's leakance, 1/day, over the layer
      stage: 66 - x/1000
      bottom: 65 - x/1000           # below this the river is perched, and loses a fixed flow
    - name: ditch
      where: z > 4*dz && abs(x - 500) < 50 && y > 2800
      conductance: 0.05 / dz
      stage: 64
      bottom: 64                    # a drain only ever takes water
  boundaries:
    xmax: {pressure: 60}
