grid: {cells: [12, 11, 10], size: [1, 1, 1], periodic: [y]}
scalars:
  T:
    conductivity: {xx: 2, yy: 1 + x, zz: 1, xy: 0.5, xz: 0.3 * z, yz: -0.2}
    source: noise(3)
    boundaries: {xmin: {value: sin(2*pi*y)}, xmax: {flux: 1}}
solver: {tolerance: 1e-11}
