# A grousered rover wheel on dry sand, at one slip.
#
# COARSE: this spacing is for a first look, and takes about 2 minutes on 2 cores. Do not quote its numbers;
# crm_fine.yaml is the same test at a spacing fit for results.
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
    normal_load: 250              # N

terrain:
  type: CRM
  patch: {length: 4.0, width: 1.5, depth: 0.175}  # only the soil near the wheel costs time
  crm:
    soil_properties:
      density: 1650               # kg/m³
      Young_modulus: 1e6          # Pa
      Poisson_ratio: 0.3
      mu_fric_s: 0.7              # 30° in triaxial compression
      mu_fric_2: 0.7
      cohesion_coefficient: 100   # Pa
    solver:
      kernel:
        initial_spacing: 0.0125   # m
      particle_shifting:
        shifting_method: PPST_XSPH
        shifting_xsph_eps: 0.25
      viscosity:
        viscosity_method: ARTIFICIAL_BILATERAL
        artificial_viscosity: 0.05  # it acts as strength, so keep it low

test:
  mode: TEST
  settling_time: 0                # the bed starts in equilibrium
  time_delay: 0.1
  slip_ratio: {value: 0.3, base_speed: 0.2}

coupling:
  crm:
    active_domain: {type: AUTO}

simulation:
  time_step: auto
  end_time: 5
  gravity: [0, 0, -9.81]

output: {format: HDF5, mode: SERIES, fps: 100}

plots:
  figures:
    - {y: [drawbar_pull, wheel_force_z], title: Pull and load}
    - drive_torque
    - sinkage
