# The sphere of sphere.yaml, oscillating across the stream.
parameters: {n: 192}
grid:
  cells: [2*n, n, n]
  size: [16, 8, 8]
  origin: [-6, -4, -4]
  stretch: {x: {sinh: 1}, y: {sinh: 1.5}, z: {sinh: 1.5}}
  solids: {sphere: {shape: x^2 + y^2 + z^2 < 0.25, offset: [0, 0.25*sin(2*t), 0]}}
flow:
  model: navier-stokes
  viscosity: 1/300
  initial: [1, 0, 0]
  boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow, sphere: wall, default: slip}
time: {end: 1}
output: {fields: []}
