# A rigid rover wheel with chevron grousers, towed over concrete while it is steered from side to side.
#
# The wheel turns freely, so it rolls along its heading and skids across it: the force is μN, square to the wheel.
# It dips where the steering is fast, since scrub uses up friction, and more so as the arms of each V spread.
chrono-version: 10.0
type: WHEEL_RIG

rig:
  model:
    type: CUSTOM
    name: rover_wheel
    assembly: grousered
    parameters:
      radius: 0.2                 # m, of the rim
      width: 0.15
      grouser_count: 24
      grouser_height: 0.01
      grouser_thickness: 0.005
      chevron_angle: 35           # degrees; each V reaches the next, so the wheel rolls without bumping
      mass: 6                     # kg
      friction: 0.6               # a contact takes the smaller of the wheel's and the ground's
  rig:
    normal_load: 250              # N

terrain:
  type: RIGID
  patch: {length: 5, width: 1}
  rigid:
    friction: 0.9
    restitution: 0

test:
  mode: TEST
  time_delay: 0.2
  longitudinal_speed: {type: CONSTANT, value: 0.3}                        # m/s
  slip_angle: {type: SINE, amplitude: 15, frequency: 0.25, phase: 0}      # degrees, Hz

simulation:
  time_step: auto
  end_time: 8.3
  gravity: [0, 0, -9.81]

output: {format: HDF5, mode: SERIES, fps: 100}

plots:
  figures:
    - {y: [wheel_force_x, wheel_force_y, wheel_force_z], title: Forces}
    - {x: slip_angle, y: wheel_force_y, title: Side force}
    - wheel_angular_speed
