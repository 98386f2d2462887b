# A steady, heterogeneous, unconfined aquifer in four layers: ten million cells.
parameters: {n: 1582}
fields:
  k: 6*exp(1.5*sin(x/410 + layer)*cos(y/370) + sin((x + y)/140 + 2*layer) + 0.5*noise(1))
grid:
  cells: [n, n, 4]
  size: [10000, 10000]
  layers:
    top: 110
    bottoms: [62 + 8*sin(x/900)*cos(y/1100), 40 + 6*sin(x/1300), 15 + 5*cos(y/800), -20]
flow:
  model: darcy
  permeability: [k, k, k/10]
  unconfined: true
  recharge: 3e-4
  exchanges:
    - {name: river, where: layer == 2 && abs(y - 5000 - 1500*sin(x/1600)) < 40 + 5000/n, conductance: 0.003, stage: 62 - x/1000, bottom: 60 - x/1000}
  boundaries: {xmax: {pressure: 50}}
output: {fields: [], report: false}
