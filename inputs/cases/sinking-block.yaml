# A dense block, a million times stiffer than the mantle through which it sinks (2-D)
#
# In metres, seconds and pascals; 1e-9 m/s is about 3 cm a year. The block lies off the middle, so
# it turns as it sinks. The pressure includes the weight of the rock above.

parameters:
  n: 128
  contrast: 1e6
  g: 9.81
  x0: 187.5e3           # the block's centre
  y0: 343.75e3
  half: 62.5e3          # half its side

grid:
  cells: [n, n]
  size: [500e3, 500e3]

flow:
  model: stokes
  viscosity:
    zones: [{where: "max(abs(x - x0), abs(y - y0)) < half", value: 1e21 * contrast}]
    else: 1e21
  force:                # density times gravity
    - 0
    - zones: [{where: "max(abs(x - x0), abs(y - y0)) < half", value: -3300 * g}]
      else: -3200 * g
  boundaries: {default: slip}

output:
  probes: {block: [x0, y0]}
