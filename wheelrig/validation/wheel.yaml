# What all wheel runs of `wheelrig validate` share. rule.py adds the soil, and each case its wheel, bed and motion.
# The solver is given nothing but a spacing, so its defaults are what is validated.
chrono-version: 10.0
type: WHEEL_RIG

rig:
  model:
    type: CUSTOM
    name: wheel
    assembly: grousered
    parameters: {radius: 0.225, width: 0.2}
  rig: {mass: 10}

terrain:
  type: CRM
  patch: {length: 2, width: 0.8, depth: 0.2}
  crm:
    solver:
      kernel: {initial_spacing: 0.02}

test:
  mode: TEST
  settling_time: 0

simulation: {time_step: auto, end_time: 1}
output: {format: NONE, fps: 100}
