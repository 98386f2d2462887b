# A uniform stream over a wall, which a force drives towards half a parabola (2-D)

parameters: {Re: 200, n: 128}

grid: {cells: [n, n], size: [1, 1], periodic: [x]}

flow:
  model: navier-stokes
  viscosity: 1/Re
  force: [2/Re, 0]      # the top then ends at a speed of 1
  initial: [1, 0]
  boundaries: {ymin: wall, ymax: slip}

time: {end: 4*Re}
output: {every: Re/10}
