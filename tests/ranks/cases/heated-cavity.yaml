# Viscous enough for implicit lines, under a lid that changes in space and time.
grid: {cells: [12, 11, 10], size: [1, 1, 1], stretch: {x: {tanh: 1.2}, z: {tanh: 1.2}}}
flow:
  model: navier-stokes
  viscosity: 1
  buoyancy: {T: [0, 0, 100]}
  boundaries:
    zmax: {velocity: [sin(pi*x) * (1 + 10*t), x * y * (1 - y), 0]}
    ymin: [{where: x > 0.5, type: slip}, wall]
scalars:
  T:
    conductivity: 1
    initial: 0.5 - x
    boundaries: {xmin: {value: 0.5 + t * y}, xmax: {value: -0.5}}
time: {end: 0.03, step: 0.01}
