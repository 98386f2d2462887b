# Some cut cells are dead ends, and buoyancy turns their values into a force on the post.
grid: {cells: [12, 12], size: [1, 1], solids: {post: (x - 0.55)^2 + (y - 0.58)^2 < 0.22^2}}
flow: {model: navier-stokes, viscosity: 0.1, buoyancy: {T: [0, 100]}}
scalars: {T: {conductivity: 0.1, boundaries: {post: {value: 1}, default: {value: 0}}}}
time: {end: 0.2, step: 0.002}
solver: {tolerance: 1e-11, preconditioner: multigrid}   # else one rank alone takes the capacitance method
