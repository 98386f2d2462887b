grid: {cells: [12, 11, 10], size: [1, 1, 1], periodic: [x, y, z]}
scalars:
  T:
    conductivity: 1
    initial: noise(2)
    source: sin(2*pi*x) * cos(2*pi*y) + sin(4*pi*z)
    point_sources: [{at: [0.01, 0.99, 0.02], rate: 1}, {at: [0.5, 0.55, 0.4], rate: -1}]
solver: {tolerance: 1e-11}
