grid: {cells: [12, 11, 10], size: [2, 2, 1.5], periodic: [x, y], stretch: {z: {ratio: 1.05}}}
flow:
  model: navier-stokes
  viscosity: 1e-3
  subgrid: amd
  advection: upwind
  coriolis: [0, 0.3, 0.5]
  force: ["-(z > 1) * (u - 1)", -0.1 * v * abs(u), 0]
  buoyancy: {T: [0, 0, 1]}
  initial: [1 + 0.3 * noise(1), 0.3 * noise(2), 0.3 * noise(3)]
  boundaries: {zmin: {type: wall, roughness: 0.002 * (1 + x)}, zmax: {stress: [0.01, 0.02, 0]}}
scalars:
  T: {diffusivity: 1e-3, initial: z, boundaries: {zmin: {value: 1}}}
  c: {diffusivity: 1e-3, initial: x, boundaries: {zmin: {transfer: 0.1, ambient: 3}}}
time: {end: 0.2}
solver: {tolerance: 1e-11}
