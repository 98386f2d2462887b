# Stokes flow, whose viscosity and force follow a scalar.
grid: {cells: [10, 9], size: [1, 1], stretch: {y: {tanh: 1}}}
flow: {model: stokes, viscosity: 30^(-T), buoyancy: {T: [0, 1e3]}, boundaries: {default: slip}}
scalars:
  T:
    conductivity: 1
    initial: 1 - y + 0.1*cos(pi*x)*sin(pi*y)
    boundaries: {ymin: {value: 1}, ymax: {value: 0}}
time: {end: 0.04, tolerance: 1e-3}
output: {every: 0.002, probes: {low: [0.3, 0.02]}}
