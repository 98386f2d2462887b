# A circle that travels with the stream, close under a fixed foil with a flat belly (2-D)

parameters: {Re: 550, n: 64}

grid:
  cells: [10*n, 4*n]
  size: [10, 4]
  origin: [-3, -2]
  solids:
    foil: x > 0 && x < 2 && y > 0 && y < 0.35*sqrt(abs(x))*(2 - x)
    circle: {shape: (x + 2)^2 + (y + 0.65)^2 < 0.25, offset: [t, 0]}

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [1, 0]
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}

time: {end: 8}
output: {every: 0.2, fields: [velocity, vorticity]}
