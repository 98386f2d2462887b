grid: {cells: [12, 11, 10], size: [4, 2, 2], periodic: [x, z], stretch: {y: {tanh: 2}}}
flow:
  model: navier-stokes
  viscosity: 0.05
  bulk_velocity: [1, null, null]
  initial: [1 + 0.3 * noise(1), 0.3 * noise(2), 0.3 * noise(3)]
time: {end: 0.3}
output: {profiles: {mean: {along: y, start: 0.1}}}
