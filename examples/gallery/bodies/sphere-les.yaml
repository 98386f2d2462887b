# The turbulent wake of a sphere, by large-eddy simulation, with its means and stresses (3-D)

parameters: {Re: 3700, n: 48}   # about the cells across the sphere

grid:
  cells: [6*n, 3*n, 3*n]
  size: [16, 10, 10]
  origin: [-4, -5, -5]
  stretch: {x: {fine: [-0.6, 3]}, y: &near {fine: [-0.7, 0.7]}, z: *near}
  solids: {sphere: x^2 + y^2 + z^2 < 0.25}

flow:
  model: navier-stokes
  viscosity: 1/Re
  subgrid: smagorinsky
  advection: upwind
  initial: [1, 0, 0]
  boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow, default: slip}

time: {end: 200}
output:
  every: 5
  fields: []
  slices: {middle: {z: 0}}
  means: {start: 50, covariances: [[u, v], [u, w]]}
