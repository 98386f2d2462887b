# A warm layer spreads in a still column (1-D)

parameters: {n: 128}

grid: {cells: [n], size: [1], origin: [-0.5]}

scalars:
  T: {diffusivity: 1, initial: exp(-x^2/0.02)}

time: {end: 0.05}
output: {every: 0.005, integrals: {heat: T, spread: x^2*T}}
