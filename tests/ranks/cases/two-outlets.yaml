grid: {cells: [12, 16], size: [12, 16]}
flow:
  model: navier-stokes
  viscosity: 0.3
  boundaries:
    xmin: {velocity: [1, 0]}
    xmax: [{where: abs(y - 7) > 2, type: outflow}, wall]
time: {end: 0.6, step: 0.2}
solver: {tolerance: 1e-11}
