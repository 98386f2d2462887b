# The hovering plate, with a periodic span (3-D)

parameters: {Re: 250, n: 64, span: 1}

grid:
  cells: [6*n, 6*n, span*n]
  size: [6, 6, span]
  origin: [-3, -4, 0]
  periodic: [z]
  solids:
    wing:
      shape: x^2 + max(abs(y) - 0.5, 0)^2 < (1.25/n)^2
      offset: [-sin(t), 0, 0]
      angle: pi/4 * cos(t)

flow: {model: navier-stokes, viscosity: 1/Re, boundaries: {default: slip}}

time: {end: 4*pi}
output: {every: pi/4, fields: [velocity, p, vorticity, Q]}
