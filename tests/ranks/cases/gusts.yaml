# The inlet varies, so the energy's history sets the steps.
grid:
  cells: [12, 17]
  size: [1, 1]
  periodic: [x]
  stretch: {y: {ratio: 1.06}}
  solids: {post: (x - 0.523)^2 + (y - 0.672)^2 < 0.22^2}
flow:
  model: navier-stokes
  viscosity: 0.3
  initial: [0.5 * noise(1), 0.5 * noise(2)]
  boundaries: {ymin: {velocity: [0, 1 + 0.5 * sin(20 * t)]}, ymax: outflow}
  buoyancy: {T: [3, 3]}
scalars:
  T:
    conductivity: 0.01
    initial: noise(5)
    boundaries: {ymin: {inflow: 0.5}, post: {flux: 0.1}}
time: {end: 0.1}
solver: {tolerance: 1e-12, preconditioner: multigrid}   # else one rank alone takes the capacitance method
