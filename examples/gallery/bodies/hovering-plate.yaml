# A plate that sweeps to and fro like an insect's wing, and so holds itself up (2-D)

parameters: {Re: 250, n: 64}    # n cells along the plate, which is 2.5 cells thick

grid:
  cells: [6*n, 6*n]
  size: [6, 6]
  origin: [-3, -4]
  solids:
    wing:
      shape: x^2 + max(abs(y) - 0.5, 0)^2 < (1.25/n)^2
      offset: [-sin(t), 0]
      angle: pi/4 * cos(t)

flow: {model: navier-stokes, viscosity: 1/Re, boundaries: {default: slip}}

time: {end: 6*pi}
output: {every: pi/8, fields: [velocity, vorticity]}
