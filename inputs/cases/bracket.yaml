# Water flowing past an angle bracket from an STL file (3-D)
#
# `septa new bracket` also writes bracket.stl, which is in millimetres. The case is in metres and
# seconds, and forces are over the density: multiply those in history.csv by 1000 for newtons. To
# use a part of your own, name its file, and let `fine` cover it.

parameters:
  mm: 0.001
  speed: 0.01           # Re 200, by the bracket's height

grid:
  cells: [96, 48, 64]
  size: [200*mm, 80*mm, 120*mm]
  origin: [-60*mm, 0, -60*mm]
  stretch:
    x: {fine: [-5*mm, 30*mm], growth: 1.12}
    y: {fine: [0, 22*mm], growth: 1.12}
    z: {fine: [-12*mm, 12*mm], growth: 1.12}
  solids:
    bracket:
      file: bracket.stl
      scale: mm
      angle: 15*pi/180  # turned a little about the vertical
      axis: [0, 1, 0]

flow:
  model: navier-stokes
  viscosity: 1e-6
  initial: [speed, 0, 0]
  boundaries:
    xmin: {velocity: [speed, 0, 0]}
    xmax: outflow
    ymin: wall
    default: slip

time:
  end: 8

output:
  every: 2
  fields: [velocity, p, Q]
