# Laminar flow between plates, started by a body force, on cells that differ 100 to 1 (2-D)
#
# The flow settles to the parabola u = 1 - y². The thin cells at the walls would limit an explicit
# step to 2e-6, so Septa treats the viscosity implicitly along y.

parameters:
  n: 32

grid:
  cells: [4, n]
  size: [4, 2]
  origin: [0, -1]
  periodic: [x]
  stretch: {y: {tanh: 3.1}}     # the middle cells are 100 times as wide as those at the walls

flow:
  model: navier-stokes          # sides that are not periodic are walls unless listed
  viscosity: 1
  force: [2, 0]                 # per unit mass; stands for the pressure gradient

time:
  end: 8                        # the slowest transient fades as exp(-π²t/4)
  step: 0.004

output:
  probes:
    centre: [2, 0]
  lines:
    across: {from: [2, -1], to: [2, 1]}
