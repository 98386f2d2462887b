grid: {cells: [16, 12], size: [2, 1], periodic: [x]}
flow: {model: darcy, permeability: 1, viscosity: exp(-T), buoyancy: {T: [0, 100]}}
scalars:
  T:
    conductivity: 1
    initial: 1 - y + 0.2 * sin(pi*x) * sin(pi*y)
    boundaries: {ymin: {value: 1}, ymax: {value: 0}}
time: {end: 0.004, step: 0.002}
solver: {tolerance: 1e-11}
