# A small car's front corner on a dry road: a double wishbone, steered 8° either way through its rack while it rolls.
#
# The geometry and the tire are illustrative, not measured. docs/suspensions.md describes the other templates.
chrono-version: 10.0
type: WHEEL_RIG

rig:
  model:
    name: front_corner
    wheel_json: {Type: Wheel, Template: Wheel, Mass: 8, Inertia: [0.14, 0.22, 0.14]}
    tire_json:
      Type: Tire
      Template: TMeasyTire
      Design:
        Unloaded Radius [m]: 0.311
        Rim Radius [m]: 0.1905
        Width [m]: 0.185
        Mass [kg]: 8
        Inertia [kg.m2]: [0.33, 0.58, 0.33]
      Load Index: 88                  # the curves are estimated from the rating
      Vehicle Type: Passenger
    suspension_json:                  # or the name of one of Chrono's JSON files
      Name: Small car front
      Type: Suspension
      Template: DoubleWishbone
      # Points are those of the left side at the design height, in metres: X forward, Y left, Z up.
      Camber Angle (deg): -0.5        # the top leans inwards
      Toe Angle (deg): 0.1            # toe-in
      Spindle: {Mass: 6, COM: [0, 0.75, 0], Inertia: [0.025, 0.045, 0.025]}
      Axle: {Inertia: 0.01}
      Upright: {Mass: 7, COM: [-0.01, 0.69, -0.01], Moments of Inertia: [0.05, 0.06, 0.02]}
      # The two ball joints set the steering axis: 9.1° of inclination and 4.6° of caster.
      Upper Control Arm:
        Mass: 1.5
        COM: [-0.01, 0.52, 0.12]
        Moments of Inertia: [0.008, 0.006, 0.014]
        Location Chassis Front: [0.10, 0.42, 0.11]
        Location Chassis Back: [-0.12, 0.42, 0.11]
        Location Upright: [-0.01, 0.66, 0.13]
      Lower Control Arm:
        Mass: 4
        COM: [0, 0.50, -0.115]
        Moments of Inertia: [0.045, 0.03, 0.075]
        Location Chassis Front: [0.15, 0.34, -0.11]
        Location Chassis Back: [-0.15, 0.34, -0.11]
        Location Upright: [0.01, 0.70, -0.12]
      Tierod:                         # parallel to the lower arm and as long, so that bumps hardly steer
        Location Chassis: [-0.12, 0.32, -0.11]
        Location Upright: [-0.12, 0.68, -0.12]
      Spring:
        Location Chassis: [0, 0.50, 0.28]
        Location Arm: [0, 0.58, -0.115]
        Spring Coefficient: 45000     # N/m
        Free Length: 0.505
        Minimum Length: 0.35          # the bump and rebound stops begin here
        Maximum Length: 0.46
      Shock:
        Location Chassis: [0, 0.50, 0.28]
        Location Arm: [0, 0.58, -0.115]
        Damping Curve Data: [[-2, -4000], [-0.1, -450], [0, 0], [0.1, 800], [2, 7000]]   # m/s, N
  rig:
    normal_load: 3200                 # N

terrain:
  type: RIGID
  patch: {length: 200, width: 2}
  rigid: {friction: 0.9}

test:
  mode: TEST
  time_delay: 1
  longitudinal_speed: {type: CONSTANT, value: 15}   # m/s
  angular_speed: {type: CONSTANT, value: 48.8}      # rad/s, which rolls with almost no slip
  steering:
    input: ANGLE                      # ACTUATOR would give the rack's displacement instead
    function: {type: SINE, amplitude: 8, frequency: 0.125}

simulation:
  time_step: auto
  end_time: 9.3
  gravity: [0, 0, -9.81]

output: {format: HDF5, mode: SERIES, fps: 100}

plots:
  measuring_only: true
  figures:
    - {y: [steering_angle, slip_angle, camber_angle], title: Angles of the wheel}
    - {x: slip_angle, y: wheel_force_y, title: Side force against slip angle}
    - {y: suspension_travel, title: Travel under the side force}
