grid: {cells: [23], size: [1], stretch: {x: {ratio: 1.02}}}
scalars:
  T:
    conductivity: {zones: [{where: x < 0.45, value: 1}], else: 0.1}
    source: 1
    boundaries: {xmin: {value: 1}, xmax: {transfer: 3, ambient: 2}}
solver: {tolerance: 1e-11}
