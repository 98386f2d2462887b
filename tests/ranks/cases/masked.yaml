grid:
  cells: [17, 13, 11]
  size: [1, 1, 1]
  active: x + y + z > 0.7
  solids: {ball: "(x - 0.6)^2 + (y - 0.62)^2 + (z - 0.68)^2 < 0.17^2"}
scalars:
  T:
    conductivity: {zones: [{where: x < 8/17, value: 5}, {where: z > 6/11, value: 0.5}], else: 1}
    source: noise(1)
    initial: z
    point_sources: [{at: [8/17, 6/13, 4/11], rate: 2}]
    boundaries:
      ball: {value: 3}
      xmax: [{where: y > 0.9 && z > 0.9, value: 1}, {flux: 0.5}]
      ymin: {transfer: 2, ambient: 0}
solver: {tolerance: 1e-11}
output: {probes: {seams: [8/17, 6/13, 4/11]}, profiles: {up: {along: y}}}
