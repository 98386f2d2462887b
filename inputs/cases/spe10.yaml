# Darcy flow through the SPE10 reservoir, 1.1 million cells read from a file (3-D; needs the data)
#
# Model 2 of the Tenth SPE Comparative Solution Project (Christie and Blunt, 2001). Its public
# permeability file, spe_perm.dat, holds all the kx, then ky, then kz, in millidarcy, top layer
# first. The same values, a file to a layer, are in the GitHub repository compgeo-mox/lec_compgeo,
# under lab/lab3/spe10/perm.
#
# Put the file beside this one as spe_perm.dat.gz, or point at it, gzipped or not:
#   septa run spe10.yaml --set flow.permeability.file=PATH
#
# The effective permeability along y is flow rate × length / (area × pressure drop). That is
# boundary_flux.flow.ymin of summary.json times 2200 / (1200 × 170), and comes to 58.79842 mD.

grid:
  cells: [60, 220, 85]
  size: [60*20, 220*10, 85*2]   # feet

flow:
  model: darcy
  permeability: {file: spe_perm.dat.gz, flip: [z]}
  boundaries:
    ymin: {pressure: 1}
    ymax: {pressure: 0}

solver:
  tolerance: 1e-8
