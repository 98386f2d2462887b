# A tracer from one injector to four producers in the SPE10 reservoir (3-D; needs the data)
#
# Model 2 of the Tenth SPE Comparative Solution Project (Christie and Blunt, 2001), with its well
# pattern. `septa new spe10` says where the data is; spe_phi.dat holds the porosity, which is 0 in
# 27,579 cells. Put both files beside this one, or name them with --set.
#
# Units are feet, days and psi. history.csv has each well's rate, pressure and tracer.

parameters:
  barrel: 5.614583      # ft³
  darcy: 6.328e-3       # ft²/(psi day) for 1 mD and 1 cP

grid:
  cells: [60, 220, 85]
  size: [1200, 2200, 170]

flow:
  model: darcy
  permeability: {file: spe_perm.dat.gz, flip: [z], scale: darcy}
  viscosity: 0.3
  wells:
    - {name: I, at: [610, 1105], radius: 0.4, rate: 5000*barrel, inflow: {tracer: 1}}
    - {name: P1, at: [10, 5], radius: 0.4, pressure: 4000}
    - {name: P2, at: [1190, 5], radius: 0.4, pressure: 4000}
    - {name: P3, at: [1190, 2195], radius: 0.4, pressure: 4000}
    - {name: P4, at: [10, 2195], radius: 0.4, pressure: 4000}

scalars:
  tracer:
    capacity: {file: spe_phi.dat.gz, flip: [z]}
    fluid_capacity: 1

time:
  end: 2000
  tolerance: 1e-3

output:
  every: 500
