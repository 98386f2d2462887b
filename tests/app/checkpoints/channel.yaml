# Navier-Stokes flow at a set bulk velocity past a rib, with a buoyant scalar.
grid:
  cells: [12, 10]
  size: [3, 2]
  periodic: [x]
  stretch: {y: {tanh: 1}}
  solids: {rib: abs(x - 1) < 0.3 && y < 0.45}
flow:
  model: navier-stokes
  viscosity: 0.05
  bulk_velocity: 1
  buoyancy: {T: [0, 1]}
  initial: [1, 0.2*sin(2*pi*x/3)]
scalars:
  T: {conductivity: 0.05, initial: y/2, boundaries: {rib: {value: 1}, ymax: {value: sin(t)}}}
time: {end: 0.5}
output: {every: 0.05, profiles: {mean: {along: y, start: 0.001}}}
