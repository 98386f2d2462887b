# One cell of the Taylor-Green vortex breaks down to turbulence between slippery walls (3-D)

parameters: {Re: 1600, n: 64}

grid: {cells: [n, n, n], size: [1, 1, 1]}

flow:
  model: navier-stokes
  viscosity: 1/Re
  initial: [-sin(pi*x)*cos(pi*y)*cos(pi*z), cos(pi*x)*sin(pi*y)*cos(pi*z), 0]
  boundaries: {default: slip}

time: {end: 15}
output: {every: 0.5, fields: [velocity, Q], integrals: {enstrophy: vorticity^2/2}}
