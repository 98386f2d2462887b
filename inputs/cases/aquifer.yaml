# Groundwater: seasonal pumping from a confined aquifer between hills and a river (2-D)
#
# Units are metres and days. With the hydraulic conductivity for `permeability`, p is the head.
# The history has the head at each probe, and the flow through each side in m³/day.

parameters:
  recharge: 0.0003      # m/day
  b: 25                 # thickness of the aquifer

grid:
  cells: [100, 60]
  size: [5000, 3000]
  thickness: b
  active: (x - 1500)^2 + (y - 2200)^2 > 350^2       # bedrock crops out here

flow:
  model: darcy
  permeability:         # m/day
    zones:
      - where: abs(y - 1300 - 400*sin(x/700)) < 200
        value: 80       # a buried gravel channel
    else: 10            # sand
  storage: 1e-4         # specific storage, 1/m
  source: recharge / b
  initial: 52
  point_sources:
    - at: [3025, 925]
      rate:             # m³/day against time; a negative rate pumps out
        series: [[0, 0], [120, -4000], [270, -500]]
        interpolate: step
  boundaries:           # sides that are not named let no water through
    xmin: {flux: 0.01}                  # m/day from the hills
    xmax: {pressure: 50 + y/3000}       # the river, which falls towards y = 0

time:
  end: 360
  tolerance: 1e-4

output:
  every: 30
  probes:
    near-well: [3200, 925]
    upland: [500, 1500]
