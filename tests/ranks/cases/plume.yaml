# Steady, with dispersion, a decay chain and a solid through which fluid enters.
grid:
  cells: [20, 16]
  size: [20, 16]
  thickness: 1 + x / 20
  solids: {pond: "abs(x - 12) < 2 && abs(y - 10) < 2"}
flow:
  model: darcy
  permeability: exp(0.5 * noise(4))
  boundaries: {xmin: {pressure: 2}, xmax: {pressure: 0}, pond: {pressure: 1.2}}
scalars:
  A:
    conductivity: 0.1
    dispersivity: {longitudinal: 1, transverse: 0.3}
    advection: central
    reactions: {A: -0.01}
    boundaries: {xmin: {inflow: 1}, pond: {inflow: 2}}
  B:
    conductivity: 0.02
    reactions: {A: 0.01, B: -0.002}
    boundaries: {xmin: {inflow: 0}, pond: {inflow: 0}}
solver: {tolerance: 1e-11}
