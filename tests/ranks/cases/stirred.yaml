grid: {cells: [16, 14], size: [1, 1], periodic: [x]}
flow:
  model: prescribed
  velocity: [1 + sin(2*pi*x) * cos(pi*y) * cos(t), -2 * cos(2*pi*x) * sin(pi*y) * cos(t)]
scalars:
  C: {diffusivity: 0.001, initial: abs(x - 0.5) < 0.2 && abs(y - 0.5) < 0.2}
time: {end: 0.04, step: 0.01}
solver: {tolerance: 1e-11}
