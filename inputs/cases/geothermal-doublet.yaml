# A geothermal doublet: cold water injected into a hot sandstone, for 40 years (3-D)
#
# Units are SI, with temperatures in °C; z points up, and is 0 at the surface. p is the pressure
# above hydrostatic. The rock above and below lets no water through, but reheats the reservoir.
#
# In history.csv, wells.producer.T shows when the cold front arrives, and wells.injector.pressure
# how the cold, viscous water makes injection harder. Try --set parameters.spacing=800.

parameters:
  year: 365.25*86400
  flow_rate: 200/3600       # m³/s
  spacing: 1000             # between the wells
  top: -2000                # of the reservoir
  base: -2080
  gradient: 0.031           # K/m
  water: 4.1e6              # heat capacities, J/(m³ K)
  rock: 2.2e6
  porosity: 0.2

grid:
  cells: [65, 41, 12]
  size: [3250, 2050, 380]
  origin: [-1625, -1025, base - 150]
  stretch:
    z: {widths: [80, 40, 20, 10, 20, 20, 20, 20, 10, 20, 40, 80]}

flow:
  model: darcy
  permeability:             # m²: 300 mD along the beds, 60 mD across them
    - &along (z > base && z < top) * 3e-13
    - *along
    - (z > base && z < top) * 6e-14
  viscosity: 2.414e-5 * 10^(247.8 / (T + 133.15))       # of water, Pa s
  buoyancy: {T: [0, 0, 1000 * 9.81 * 4.5e-4]}           # density × gravity × expansion
  wells:
    - name: injector
      at: [-spacing/2, 0]
      z: [top, base]
      radius: 0.11
      rate: flow_rate
      inflow: {T: 35}
    - name: producer
      at: [spacing/2, 0]
      z: [top, base]
      radius: 0.11
      rate: -flow_rate

scalars:
  T:
    conductivity: 2.5
    capacity: porosity*water + (1 - porosity)*rock
    fluid_capacity: water
    reference: 73
    initial: 10 - gradient*z
    boundaries:
      zmin: {value: 10 - gradient*z}
      zmax: {value: 10 - gradient*z}

time:
  end: 40*year
  tolerance: 1e-4

output:
  every: 5*year
  slices:
    reservoir: {z: -2030}
