# DC resistivity: a gradient array over a buried conductor, under a weathered layer (3-D)
#
# Units are metres, amperes, volts and ohms; z points up, and is 0 at the surface. Current enters at
# A = (-a, 0) and leaves at B = (a, 0). lines/profile.csv has the potential V between them.
#
# Two potential electrodes M and N on that line measure the apparent resistivity
#   2 pi (V(M) - V(N)) / (current (1/AM - 1/BM - 1/AN + 1/BN)),
# which is `host` everywhere if all three resistivities are the same.

parameters:
  current: 1
  a: 100
  host: 500             # resistivities, ohm m
  cover: 100
  body: 5

grid:
  cells: [120, 61, 32]
  size: [2400, 2400, 1000]      # far enough for a dipole's field to have died away
  origin: [-1200, -1200, -1000]
  stretch:
    x: {sinh: 4}                # 3 m wide in the middle
    y: {sinh: 5}
    z: {ratio: 0.84}            # 0.7 m at the surface

scalars:
  V:
    conductivity:
      zones:
        - {where: z > -6, value: 1/cover}
        - {where: abs(x - 20) < 15 && abs(y) < 25 && z < -12 && z > -40, value: 1/body}
      else: 1/host
    point_sources:
      - {at: [-a, 0, 0], rate: current}
      - {at: [a, 0, 0], rate: -current}
    boundaries:
      default: {value: 0}
      zmax: {flux: 0}           # no current enters the air

output:
  probes:
    M: [15, 0, 0]
    N: [25, 0, 0]
  lines:
    profile: {from: [-60, 0, 0], to: [60, 0, 0], points: 25}
  slices:
    section: {y: 0}
