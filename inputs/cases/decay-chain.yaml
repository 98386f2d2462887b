# A chain of three decaying solutes, carried through a column (1-D)
#
# Units are metres and days. A decays to B, B to C, and C to something that is not followed.
# `reactions` are sources per volume of ground, so each rate is times the porosity.

parameters:
  q: 0.05
  porosity: 0.25
  alpha: 0.9
  kA: 0.05          # 1/day
  kB: 0.03
  kC: 0.02

grid:
  cells: [320]
  size: [80]

flow:
  model: darcy
  permeability: 5
  boundaries:
    xmin: {flux: q}
    xmax: {pressure: 0}

scalars:
  A:
    <<: &solute
      capacity: porosity
      fluid_capacity: 1
      dispersivity: {longitudinal: alpha}
    reactions: {A: -porosity*kA}
    boundaries: {xmin: {value: 1}}
  B:
    <<: *solute
    reactions: {A: porosity*kA, B: -porosity*kB}
    boundaries: {xmin: {value: 0}}
  C:
    <<: *solute
    reactions: {B: porosity*kB, C: -porosity*kC}
    boundaries: {xmin: {value: 0}}

time:
  end: 120

output:
  every: 20
  lines:
    column: {from: [0], to: [80], points: 161}
