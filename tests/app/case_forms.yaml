# Valid cases that between them use every key of the case file. k.txt holds a value for each cell,
# and part.stl a tetrahedron.
name: conduction
parameters: {a: 2}
fields: {zone: {file: k.txt}, warmth: 1 + T^2}
grid:
  cells: [2, 2, 2]
  size: [1, 1, 1]
  origin: [0, 0, 0]
  stretch: {x: {tanh: 1}, y: {sinh: 1}, z: {ratio: 1.1}}
  active: 1
scalars:
  T:
    conductivity: {xx: 3, yy: 3, zz: 3, xy: 1, xz: 0, yz: 0}
    capacity: {zones: [{where: x < 0.5, value: a}], else: 1}
    melting: {at: zone, latent: 3, range: 0.1}
    source: {series: [[0, 0], [1, x*warmth]], interpolate: step, repeat: 2}
    initial: {file: k.txt, dataset: k, scale: 2, flip: [z], outside: refuse, place: cell}
    point_sources: [{at: [0.5, 0.5, 0.5], rate: 1}]
    boundaries:
      xmin: [{where: y < 0.5, value: 1}]
      xmax:
        transfer: 1
        ambient: {file: [k.txt, k.txt], times: [0, 1], interpolate: linear, repeat: 2}
      ymin: &closed {flux: 0}
      ymax: *closed
      zmin: *closed
      zmax: *closed
      default: *closed
time: {end: 1, step: 1, tolerance: 0.01, cfl: 0.5, max_steps: 1, steady: 0.1, scheme: auto}
solver: {tolerance: 0.001, max_iterations: 9, method: auto, preconditioner: auto, format: auto}
output:
  every: 1
  times: [0.5]
  fields: [T]
  probes: {middle: [0.5, 0.5, 0.5]}
  lines: {across: {from: [0, 0, 0], to: [1, 1, 1], points: 3}}
  slices: {first: {x: 0.5}, second: {y: 0.5}, third: {z: 0.5}}
  profiles: {mean: {along: z, start: 0}}
  means: {start: 0, fields: [T, T_liquid], covariances: [[T, T_liquid]]}
  integrals: {heat: T}
  checkpoint_every: 1
  report: false
---
grid: {cells: [2, 2, 2], size: [1, 1, 1]}
flow:
  model: darcy
  permeability: [1, 1, 2]
  viscosity: 1
  storage: 1
  force: [0, 0, -1]
  buoyancy: {C: [0, 0, 1]}
  source: 0
  point_sources: []
  initial: steady
  inflow: {C: 0}
  wells:
    - {name: I, at: [0.2, 0.2], z: [1, 0], radius: 0.01, rate: 1, inflow: {C: 1}}
    - {name: P, at: [0.8, 0.8], radius: 0.01, pressure: 0}
  exchanges: [{name: river, where: z > 0.5, conductance: 1, stage: 1, bottom: 0, inflow: {C: 0}}]
  boundaries:
    xmin: [{where: y < 0.5, pressure: 1}]
    xmax: {transfer: 1, ambient: 0}
    ymin: &closed {flux: 0}
    ymax: *closed
    zmin: *closed
    zmax: *closed
    default: *closed
scalars:
  C:
    diffusivity: 1
    fluid_capacity: 1
    advection: limited
    evaporates: true
    reference: 0
    dispersivity: {longitudinal: 1, transverse: 0.1, faces: inner}
    reactions: {C: -1}
    boundaries: {xmin: {inflow: 0}}
time: {end: 1}
---
grid: {cells: [2, 2, 2], size: [1, 1, 1]}
flow:
  model: stokes
  viscosity: 1
  force: [0, 0, -1]
  buoyancy: {}
  boundaries:
    xmin: {velocity: [0, 0, 0]}
    xmax: [{type: slip, where: y > 0.5}]
    ymin: slip
    ymax: {pressure: 0}
    zmin: {stress: [1, 0, 0]}
    zmax: wall
    default: wall
---
grid: {cells: [4, 4], size: [1, 1], periodic: [x], thickness: 2, solids: {floor: y < 0.25}}
flow:
  model: navier-stokes
  viscosity: 1
  force: [0, 0]
  buoyancy: {}
  bulk_velocity: [1, null]
  initial: [0, 0]
  coriolis: 1
  subgrid: {model: amd, constant: 0.3, prandtl: 1}
  advection: upwind
  boundaries: {floor: wall, ymax: {type: wall, roughness: 0.01}}
time: {end: 1}
precision: single
---
grid:
  cells: [12, 12, 12]
  size: [4, 4, 4]
  stretch: {x: {fine: [0, 2], growth: 1.1}}
  solids:
    chip: {file: part.stl, scale: 2, offset: [0, 0, 0], angle: 0, centre: [0, 0, 0], axis: [0, 0, 1]}
    fin:
      shape: {file: part.stl, scale: 2}
      offset: [2, 2, 2]
      angle: 0.1
      centre: [0, 0, 0]
      axis: [1, 0, 0]
scalars:
  T:
    conductivity: 1
    solids: {chip: {conductivity: 9, capacity: 2, source: 1, initial: 1, contact_resistance: 0.1}}
time: {end: 1}
---
grid: {cells: [2], geometry: spherical, stretch: {x: {widths: [1, 2]}}}
flow: {model: prescribed, velocity: [0]}
scalars: {C: {}}
time: {end: 1}
---
grid:
  cells: [2, 2, 2]
  size: [1, 1]
  layers: {top: 1, bottoms: [0.5, 0]}
flow:
  model: darcy
  permeability: 1
  unconfined: true
  specific_yield: 0.2
  water_table: {weighting: upstream, leakance: variable, perched: false, yields: true, compressed: full,
                rewets: true, needs_water: [pump], descending: [recharge], sorbed: {}}
  recharge: 0.1
  evapotranspiration: {rate: 0.1, surface: 1, depth: 0.5}
  heads: freshwater
  fixed:
    - {name: lake, where: x > 0.5, pressure: 1, inflow: {}}
    - {name: pond, cells: [[0.2, 0.7, 0.2]], pressure: 1}
  exchanges: [{name: pump, cells: [[0.2, 0.2, 0.2]], conductance: 1, stage: 0, top: 1, rate: -1}]
  barriers:
    - {around: x > 0.5, conductance: 1}
    - {side: ymax, where: y < 0.5, factor: 0.5}
  wells:
    - {name: S, path: [[0.1, 0.1, 0.9], [0.9, 0.9, 0.1]], radius: 0.01, skin: 1, rate: -1}
    - {name: W, at: [0.25, 0.25], radius: 0.01, rate: -1}
  boundaries: {xmin: seepage, zmax: {type: seepage, flux: 1, where: x < 0.5}}
particles:
  back: {well: W, count: 3, direction: backward, porosity: 0.2, duration: 1}
  onward: {at: [[0.2, 0.2, 0.2]], porosity: 0.2}
time: {periods: [{length: 1, steps: 2, growth: 1.2, steady: false}]}
output: {budgets: {all: 1}}
---
grid: {cells: [2], size: [1]}
flow: {model: darcy, permeability: 1, soil: {alpha: 1, n: 2, residual: 0.1, saturated: 0.4}, boundaries: {xmin: free-drainage}}
---
grid: {cells: [2], size: [1]}
flow: {model: darcy, permeability: 1, soil: {water_content: exp(psi), relative_permeability: exp(psi)}, boundaries: {xmin: {pressure: 0}}}
---
grid: {cells: [2, 2, 2], size: [1, 1, 1], periodic: [x, y]}
scalars: {T: {}}
time: {end: 1}
output:
  spectra:
    first: {along: x, at: {y: 0.5, z: 0.5}, start: 0, fields: [T]}
    second: {at: {x: 0.5}}
---
grid: {cells: [2, 2, 2], size: [1, 1, 1]}
flow:
  model: two-phase
  units: metric
  permeability: 1
  porosity: 0.2
  rock: {compressibility: 1e-5, reference: 1}
  barriers: [{side: ymax, where: y < 0.5, factor: 0.5}]
  gravity: 9.81
  water: {density: 2, viscosity: 1, volume_factor: 1, compressibility: 0, viscosibility: 0, reference: 1}
  oil: {density: 1, table: [[0, 1.1, 1], [9, 1, 1]]}
  curves: [{table: [[0, 0, 1], [1, 1, 0]]}, {water: s, oil: 1 - s, capillary: 0, range: [0, 1]}]
  region: 2
  initial: {equilibrium: {pressure: 1, at: 1, contact: 0, capillary: 0, slices: 2}, region: 1}
  boundaries:
    xmin: {pressure: 1, saturation: 1, where: z < 0.5}
    xmax: {flux: 1}
    ymin: {flux: 0}
    ymax: {flux: 0}
    zmin: {flux: 0}
    zmax: {flux: 0}
    default: {flux: 0}
  wells:
    - {name: I, at: [0.2, 0.2], z: [1, 0], radius: 0.01, skin: 1, injects: true, open: t < 1, rate: 1}
    - {name: P, path: [[0.7, 0.7, 1], [0.7, 0.7, 0]], radius: 0.01, crossflow: false, pressure: 0}
    - name: Q
      connections: [{at: [0.2, 0.7, 0.2], index: 1}]
      datum: 1
      oil_rate: 1
      water_rate: 1
      reservoir_rate: 1
time: {end: 1, stops: [0.5]}
---
grid: {cells: [2], size: [1]}
flow: {model: two-phase, permeability: 1, porosity: 1, water: {viscosity: 1}, oil: {viscosity: 1}, curves: {water: s, oil: 1 - s}, initial: {pressure: 0, saturation: 0}}
time: {end: 1}
