grid: {cells: [12, 11], size: [1, 1]}
flow:
  model: stokes
  viscosity: exp(-2 * T)
  buoyancy: {T: [0, 2000]}
  boundaries: {default: slip}
scalars:
  T:
    conductivity: 1
    initial: 1 - y + 0.1 * cos(pi*x) * sin(pi*y)
    boundaries: {ymin: {value: 1}, ymax: {value: 0}}
time: {end: 0.002, step: 0.001}
solver: {tolerance: 1e-11}
