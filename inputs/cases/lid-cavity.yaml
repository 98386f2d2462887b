# The lid-driven cavity: a square box of fluid, stirred by its sliding top (2-D)
#
# The lines are those that Ghia, Ghia and Shin (1982) and Botella and Peyret (1998) tabulate.
# For Re 1000, try: --set parameters.Re=1000 --set parameters.n=160

parameters:
  Re: 100
  n: 64

grid:
  cells: [n, n]
  size: [1, 1]
  stretch: {x: {tanh: 1.2}, y: {tanh: 1.2}}     # finer towards the walls

flow:
  model: navier-stokes
  viscosity: 1/Re
  boundaries:
    ymax: {velocity: [1, 0]}                    # the other sides are walls at rest

time:
  end: 200
  steady: 1e-3          # stops earlier, once little change is left to come

output:
  fields: [velocity, p, vorticity]
  lines:
    vertical: {from: [0.5, 0], to: [0.5, 1], points: 129}
    horizontal: {from: [0, 0.5], to: [1, 0.5], points: 129}
