# Conduction by ADI. The mode decays as exp(-(pi^2 + 4 pi^2) t).
grid: {cells: [16, 20], size: [1, 1], periodic: [y], stretch: {x: {tanh: 0.5}}}
scalars:
  T:
    conductivity: 1
    initial: sin(pi*x)*cos(2*pi*y)
    boundaries: {default: {value: 0}}
time: {end: 0.02, tolerance: 1e-4}
output: {every: 0.001, probes: {peak: [0.5, 0]}, profiles: {mean: {along: x}}}
