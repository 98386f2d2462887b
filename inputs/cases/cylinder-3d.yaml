# A cylinder across a square duct, at Re 20 (3-D)
#
# Benchmark 3D-1Z of Schäfer and Turek (1996). Divide the force by mean² D H/2 for the drag
# coefficient, where the mean inflow is 0.2.

parameters:
  D: 0.1
  H: 0.41
  n: 64                 # cells across the duct

grid:
  cells: [1.75*n, n, n/2]
  size: [2.5, H, H]
  stretch:
    x: {fine: [0.42, 0.68]}
    z: {tanh: 1}
  solids:
    cylinder: (x - 0.5)^2 + (y - 0.2)^2 < (D/2)^2

flow:
  model: navier-stokes
  viscosity: 0.001
  initial: &inflow [16*0.45 * y*z*(H - y)*(H - z)/H^4, 0, 0]
  boundaries:
    xmin: {velocity: *inflow}
    xmax: outflow

time:
  end: 6
