# Groundwater: a valley's layered aquifers, and the capture zone of a town's well (3-D)
#
# Gravel lies on a clay that pinches out to the east, over sandstone. The gravel is dry under the
# hills. In ParaView, open particles/capture.vtp beside fields.pvd. Metres and days.

parameters: {n: 100}

grid:
  cells: [n, 0.6*n, 3]
  size: [5000, 3000]
  layers:               # any of these may be a raster: {file: dem.tif}
    top: &ground 62 - 0.003*x + 1.5e-5*(y - 1200 - 250*sin(x/700))^2
    bottoms:
      - 42 - 0.003*x + 1e-5*(y - 1200)^2
      - 42 - 0.003*x + 1e-5*(y - 1200)^2 - max(0, 8 - x/450)
      - -30 - 0.004*x

flow:
  model: darcy
  permeability:
    - &along "layer == 1 ? 25*exp(0.7*sin(x/330)*cos(y/240)) : layer == 2 ? 0.005 : 3"
    - *along
    - "layer == 1 ? 2.5 : layer == 2 ? 0.001 : 0.5"
  unconfined: true
  recharge: 4e-4
  evapotranspiration: {rate: 1.5e-3, surface: *ground, depth: 2.5}
  fixed:
    - {name: lake, where: layer == 1 && x > 4900 && abs(y - 1400) < 400, pressure: 45}
  exchanges:
    - name: river
      where: layer == 1 && abs(y - 1200 - 250*sin(x/700)) < 30
      conductance: 0.005
      stage: 60 - 0.003*x
      bottom: 59 - 0.003*x
  barriers:             # a fault
    - {around: x + 0.3*y > 4200, where: layer == 3, conductance: 1e-3}
  wells:                # it pumps less if the water in the bore would fall below 20
    - {name: town, at: [2330, 1920], z: [20, -30], radius: 0.2, skin: 1, rate: -1500, pressure: 20}

particles:
  capture: {well: town, count: 200, direction: backward, porosity: 0.2}

output:
  budgets: {valley: 1, sandstone: layer == 3}
