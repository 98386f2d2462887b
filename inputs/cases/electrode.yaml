# DC resistivity: the potential around a current electrode on two layers of ground (3-D)
#
# Units are metres, amperes, volts and siemens; z is the depth. By symmetry a quarter of the ground
# is enough, with the electrode in its corner and a quarter of the current.

parameters:
  current: 1
  top: 1/100            # conductivity of the upper layer
  bottom: 1/300
  depth: 10             # of the interface
  n: 48                 # cells along each axis
  growth: 1.1
  extent: depth * (growth^n - 1) / (growth^16 - 1)      # puts face 16 on the interface

grid:
  cells: [n, n, n]
  size: [extent, extent, extent]
  stretch:
    x: {ratio: growth}
    y: {ratio: growth}
    z: {ratio: growth}

scalars:
  V:
    conductivity:
      zones:
        - {where: z < depth, value: top}
      else: bottom
    point_sources:
      - {at: [0, 0, 0], rate: current/4}
    boundaries:
      # Far away V falls as 1/r, which a transfer condition states exactly.
      xmax: &far
        transfer: "(z < depth ? top : bottom) * extent / (x^2 + y^2 + z^2)"
        ambient: 0
      ymax: *far
      zmax: *far

output:
  lines:
    surface: {from: [2, 0, 0], to: [100, 0, 0], points: 99}
