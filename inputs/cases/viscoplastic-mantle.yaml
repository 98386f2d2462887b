# Convection of a mantle whose cold lid yields, and so sinks (2-D)
#
# The benchmarks of Tosi et al. (2015): case 2 as it stands. Case 1 has `viscosity: creep`, and a
# lid that stays. Cases 3 and 4 are those two with depth_contrast 10. The Nusselt number
# is -boundary_flux.T.ymax, and the rms velocity is sqrt(2 kinetic_energy).

parameters:
  n: 64
  yield: 1              # stress
  depth_contrast: 1

fields:
  creep: 1e5^(-T) * depth_contrast^(1 - y)
  plastic: 0.001 + yield / (sqrt(2) * strain_rate)

grid:
  cells: [n, n]
  size: [1, 1]
  stretch: {x: {tanh: 1.2}, y: {tanh: 1.2}}

flow:
  model: stokes
  viscosity: 2 / (1/creep + 1/plastic)
  buoyancy: {T: [0, 100]}
  boundaries: {default: slip}

scalars:
  T:
    diffusivity: 1
    initial: 1 - y + 0.01 * cos(pi*x) * sin(pi*y)
    boundaries:
      ymin: {value: 1}
      ymax: {value: 0}
