# A foil that heaves and pitches in a stream, and so drives itself forward (2-D)
#
# A NACA 0015 section of unit chord, at Re 500 and a Strouhal number of 0.3. Its wake is a street of
# vortices that turn the other way from those behind a cylinder. In history.csv, a negative
# forces.foil.x is thrust, and torques.foil is about the pivot.

parameters:
  heave: 0.5
  pitch: 25*pi/180
  frequency: 0.3 / (2*heave)
  n: 64                 # about the cells along the chord

grid:
  cells: [5*n, 3.5*n]
  size: [16, 12]
  origin: [-5, -6]
  stretch:
    x: {fine: [-0.2, 3]}
    y: {fine: [-1, 1]}
  solids:
    foil:
      shape: >
        x > 0 && x < 1 &&
        abs(y) < 0.75*(0.2969*sqrt(x) - 0.126*x - 0.3516*x^2 + 0.2843*x^3 - 0.1036*x^4)
      centre: [1/3, 0]  # the shape first turns about this point, and then moves
      angle: -pitch * cos(2*pi*frequency*t)
      offset: [0, heave * sin(2*pi*frequency*t)]

flow:
  model: navier-stokes
  viscosity: 1/500
  initial: [1, 0]
  boundaries:
    xmin: {velocity: [1, 0]}
    xmax: outflow
    default: slip

time:
  end: 2/frequency

output:
  every: 0.05/frequency
  fields: [velocity, p, vorticity]
