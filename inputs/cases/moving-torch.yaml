# Transient heat conduction: a torch traces a wavy seam across a steel plate (2-D)
#
# Units are metres, seconds, watts and degrees Celsius. Open fields.pvd in ParaView and press play.

parameters:
  power: 400            # W that enter the plate
  radius: 0.004         # of the Gaussian spot
  speed: 0.005          # m/s along x
  plate: 0.003          # thickness

grid:
  cells: [120, 60]
  size: [0.12, 0.06]
  origin: [0, -0.03]
  thickness: plate

scalars:
  T:
    conductivity: 45            # W/(m K)
    capacity: 7850 * 490        # density times specific heat, J/(m³ K)
    initial: 20
    # An expression may use x, y, t and the parameters. This one goes out after 18 s.
    source: >
      (t < 18) * power / (pi * radius^2 * plate)
      * exp(-((x - 0.015 - speed*t)^2 + (y - 0.01*sin(2*pi*t/12))^2) / radius^2)
    boundaries:
      xmin: {value: 20}                         # a cooled clamp
      default: {transfer: 15, ambient: 20}

time:
  end: 24
  tolerance: 1e-4       # error of a step, relative to the range of T; the step adapts to it

output:
  every: 1
  probes:
    seam: [0.06, -0.01]
    edge: [0.06, -0.028]
