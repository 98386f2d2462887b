grid:
  cells: [10, 10, 11]
  size: [1, 1, 1]
  periodic: [x]
  solids: {ball: "(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.25)^2 < 0.16^2"}
flow:
  model: stokes
  viscosity: {zones: [{where: abs(x - 0.5) < 0.2 && abs(z - 0.7) < 0.15, value: 30}], else: 1}
  force: [0, y * z, -(abs(x - 0.5) < 0.2 && abs(z - 0.7) < 0.15)]
  boundaries: {default: slip, zmin: wall, ball: wall}
solver: {tolerance: 1e-10}
