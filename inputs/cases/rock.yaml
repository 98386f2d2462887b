# The permeability of a rock, from an image of its pores (3-D)
#
# `septa new rock` also writes rock.txt, which has 1 in the pores and 0 in the grains. Water is
# pushed along x, and the other sides are sealed, as in a permeameter. The pressure is chosen so that
# boundary_flux.flow.xmin in the summary equals the permeability in m^2. To use an image of your
# own, name its file, such as a .npy, and give its size.

parameters:
  n: 40
  voxel: 5e-6           # m
  mu: 1e-3              # Pa s
  length: n * voxel
  area: (n * voxel)^2

grid:
  cells: [n, n, n]
  size: [length, n * voxel, n * voxel]
  active: {file: rock.txt}

flow:
  model: stokes
  viscosity: mu
  boundaries:
    xmin: {pressure: mu * length / area}
    xmax: {pressure: 0}
    default: wall

output:
  fields: [velocity, p]
