# Long steps carry a sharp front over 100 cells, so flux correction cuts across every seam. The
# parent decays at once, and leaves only noise beside its daughters.
grid: {cells: [500, 4], size: [1, 0.1]}
flow:
  model: darcy
  permeability: 1 + 0.5 * noise(1)
  boundaries: {xmin: {pressure: 1}, xmax: {pressure: 0}}
scalars:
  A:
    conductivity: 1e-3
    initial: abs(x - 0.35) < 0.1
    reactions: {A: -1e4}
    boundaries: {xmin: {inflow: 0}}
  B:
    conductivity: 0.02
    reactions: {A: 1e4, B: -3}
    boundaries: {xmin: {inflow: 1}}
  C:
    conductivity: 1e-3
    initial: x > 0.3
    reactions: {B: 3}
    boundaries: {xmin: {inflow: 0}}
time: {end: 0.4, step: 0.2}
solver: {tolerance: 1e-11}
