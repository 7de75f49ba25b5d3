# A grousered rover wheel on a bed of coarse, round gravel, at one slip. It takes about a minute on 2 cores.
chrono-version: 10.0
type: WHEEL_RIG

rig:
  model:
    type: CUSTOM
    name: rover_wheel
    assembly: grousered
    parameters:
      radius: 0.2                 # m, of the rim; slip and sinkage refer to the grouser tips
      width: 0.15
      grouser_count: 18
      grouser_height: 0.025
      grouser_thickness: 0.005
      mass: 6                     # kg
  rig:
    normal_load: 100              # N

terrain:
  type: GRANULAR
  patch: {length: 1.0, width: 0.45, depth: 0.2}  # it follows the wheel; the time taken grows with its volume
  granular:
    radius: 0.01                  # m
    density: 2600                 # kg/m³, of a grain
    friction: 0.7
    cohesion: 500                 # Pa
    Young_modulus: 2e7            # Pa; far softer than rock, which would need steps 15 times shorter
    seed: 0                       # another seed gives another packing

test:
  mode: TEST
  settling_time: 0                # the bed is settled beforehand
  time_delay: 0.2
  slip_ratio: {value: 0.3, base_speed: 0.2}

simulation:
  time_step: auto
  end_time: 6
  gravity: [0, 0, -9.81]

output: {format: HDF5, mode: SERIES, fps: 100}

plots:
  figures:
    - {y: [drawbar_pull, wheel_force_z], title: Pull and load}
    - drive_torque
    - sinkage
