# The ratio of the couplings varies, so multigrid smooths by lines.
grid: {cells: [21, 18, 19], size: [1, 1, 0.1]}
scalars:
  T:
    conductivity: [exp(2 * noise(1)), exp(2 * noise(1)), exp(4 * noise(2))]
    source: 1
    boundaries: {xmin: {value: 1}}
solver: {tolerance: 1e-11}
