# A small car's tire on a dry road: it is driven at 3 % slip while its slip angle sweeps to 12° either way.
#
# The tire is a handling tire, a force law with no shape, so the run takes about a second. Its figures are
# illustrative, not measured. docs/tires.md describes the other models; rigid_wheel.yaml has a solid wheel instead.
chrono-version: 10.0
type: WHEEL_RIG

rig:
  model:
    name: car_tire
    wheel_json: {Type: Wheel, Template: Wheel, Mass: 8, Inertia: [0.14, 0.22, 0.14]}
    tire_json:                        # or the name of one of Chrono's JSON files
      Name: 185/65 R15 88
      Type: Tire
      Template: TMeasyTire
      Design:
        Unloaded Radius [m]: 0.311
        Rim Radius [m]: 0.1905
        Width [m]: 0.185
        Mass [kg]: 8
        Inertia [kg.m2]: [0.33, 0.58, 0.33]
      Coefficient of Friction: 1.0    # of the road that the curves refer to
      Rolling Resistance Coefficient: 0.011
      Parameters:                     # without them, give `Load Index: 88` and `Vehicle Type: Passenger`
        Vertical:
          Nominal Vertical Force [N]: 2750
          Vertical Tire Stiffness [N/m]: 200000
          Tire Vertical Damping [Ns/m]: 3000   # more than rubber gives, so that the rig's bounce soon dies
        Longitudinal:                 # each pair: at the nominal load, and at twice that
          Initial Slopes dFx/dsx [N]: [60000, 115000]
          Maximum Fx Load [N]: [2700, 5100]
          Sliding Fx Load [N]: [2200, 4100]
          Slip sx at Maximum Fx: [0.11, 0.10]
          Slip sx where sliding begins: [0.6, 0.6]
        Lateral:
          Initial Slopes dFy/dsy [N]: [45000, 68000]
          Maximum Fy Load [N]: [2600, 4800]
          Sliding Fy Load [N]: [2250, 4200]
          Slip sy at Maximum Fy: [0.14, 0.17]
          Slip sy where sliding begins: [0.8, 0.9]
        Aligning:
          Normalized Trail at Zero Slip sy: [0.17, 0.19]
          Slip sy where Trail Changes Sign: [0.16, 0.19]
          Slip sy where Trail Tends to Zero: [0.5, 0.6]
  rig:
    normal_load: 3200                 # N

terrain:
  type: RIGID
  patch: {length: 200, width: 2}
  rigid: {friction: 0.9}

test:
  mode: TEST
  time_delay: 1.5                     # the tire bounces when it takes the load
  longitudinal_speed: {type: CONSTANT, value: 15}   # m/s
  angular_speed: {type: CONSTANT, value: 50.5}      # rad/s
  slip_angle: {type: SINE, amplitude: 12, frequency: 0.125}

simulation:
  time_step: auto
  end_time: 9.6
  gravity: [0, 0, -9.81]

output: {format: HDF5, mode: SERIES, fps: 100}

plots:
  measuring_only: true
  figures:
    - {x: slip_angle, y: [wheel_force_x, wheel_force_y], title: Forces against slip angle}
    - {x: slip_angle, y: wheel_moment_z, title: Aligning moment}
    - {y: [drawbar_pull, wheel_force_z], title: Pull and load}
