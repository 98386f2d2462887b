grid: {cells: [17, 13, 11], size: [1, 1, 1]}
scalars:
  T:
    conductivity: [1, 2, 0.5]
    source: 3 * noise(1)
    initial: x * y + noise(2)
    point_sources: [{at: [8/17, 6/13, 6/11], rate: 2}, {at: [0.36, 0.31, 0.37], rate: -1}]
    boundaries: {xmin: {value: y}, ymax: {flux: 1 + x}, zmax: {transfer: 2, ambient: 1}}
solver: {tolerance: 1e-11}
output:
  probes: {seams: [8/17, 6/13, 6/11], corner: [1, 1, 1]}
  profiles: {up: {along: z}, across: {along: x}}
