# A chip cooled through a conducting heat sink, in a duct of air (3-D)
#
# Units are metres, seconds, watts and degrees Celsius. The chip's heat passes through a layer of
# grease into an aluminium sink, whose fins hand it to the air. There is no `time`, so this is the
# steady state. summary.json has the chip's temperature under probes, and the watts that the sink
# gives the air as boundary_flux.T.sink. The flow takes some minutes to settle on a CPU.

parameters:
  mm: 0.001
  power: 1              # W
  speed: 0.5            # of the air
  pitch: 4*mm           # of the fins, which are 1.2 mm thick

grid:
  cells: [64, 32, 40]
  size: [60*mm, 16*mm, 20*mm]
  origin: [-20*mm, 0, -10*mm]
  stretch: {x: {fine: [-11*mm, 11*mm], growth: 1.15}}
  solids:               # where two overlap, the first has the room
    chip: abs(x) < 4*mm && abs(z) < 4*mm && y < 1*mm
    sink: >
      abs(x) < 10*mm && abs(z) < 8.6*mm && y > 1*mm &&
      (y < 3*mm || y < 13*mm && abs(mod(z + pitch/2, pitch) - pitch/2) < 0.6*mm)

flow:
  model: navier-stokes
  viscosity: 1.6e-5     # kinematic
  initial: [speed, 0, 0]
  boundaries:
    xmin: {velocity: [speed, 0, 0]}
    xmax: outflow

scalars:
  T:
    conductivity: 0.026 # of the air
    capacity: 1170      # J/(m³ K)
    fluid_capacity: 1170
    initial: 25
    solids:             # T lives in these too
      chip:
        conductivity: 130
        source: power / (8*mm * 8*mm * 1*mm)
        contact_resistance: 5e-5        # m² K/W, of the grease
      sink: {conductivity: 200}
    boundaries:
      xmin: {value: 25}

output:
  probes:
    chip: [0, 0.5*mm, 0]
    fin_tip: [0, 12.5*mm, 0]
