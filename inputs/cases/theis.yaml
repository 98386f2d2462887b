# A pumping test: drawdown around a well in a confined aquifer, and its recovery (2-D)
#
# Units are metres and days. With the hydraulic conductivity for `permeability`, p is the head.
# The well pumps for a day and then rests. Theis (1935) gives the drawdown at any distance, the
# well's own radius included: history.csv has that as wells.pump.pressure.

parameters:
  Q: 1000       # m³/day
  K: 10         # m/day
  b: 20         # thickness of the aquifer
  Ss: 1e-5      # specific storage, 1/m

grid:
  cells: [161, 161]             # odd, so that the well lies at the centre of a cell
  size: [16000, 16000]
  origin: [-8000, -8000]
  stretch: {x: {sinh: 5.5}, y: {sinh: 5.5}}     # 4.5 m wide at the well, 530 m far away
  thickness: b

flow:
  model: darcy
  permeability: K
  storage: Ss
  wells:
    - name: pump
      at: [0, 0]
      radius: 0.1
      rate: {series: [[0, -Q], [1, 0]], interpolate: step}      # negative: out of the ground

time:
  end: 2

output:
  every: 0.25
  probes:
    near: [100, 0]
    far: [0, 400]
