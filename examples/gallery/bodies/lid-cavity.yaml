# A square box, stirred by its sliding lid (2-D)

parameters: {Re: 100, n: 64}

grid: {cells: [n, n], size: [1, 1]}

flow: {model: navier-stokes, viscosity: 1/Re, boundaries: {ymax: {velocity: [1, 0]}}}

time: {end: 20}
output: {every: 0.5, lines: {middle: {from: [0.5, 0], to: [0.5, 1]}}}
