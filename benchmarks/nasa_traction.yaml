# NASA's VIPER-type wheel on GRC-3 simulant at 10 mm, as set up by Hu et al. 2024 (arXiv 2405.11001), in the middle one
# of their three soil states: 8 slips of 10 s each. For benchmarks/sweeps.py; it takes hours without a GPU.
chrono-version: 10.0
type: WHEEL_RIG

sweep:
  vary:
    test.slip_ratio.value: 0:0.7:0.1

rig:
  model:
    type: CUSTOM
    name: nasa_wheel
    assembly: Viper_wheel
    parameters: {radius: 0.225, width: 0.2, num_grousers: 24, grouser_height: 0.025, grouser_width: 0.005}
  rig: {normal_load: 171.7}

terrain:
  type: CRM
  patch: {length: 5.0, width: 0.8, depth: 0.2}
  crm:
    soil_properties: {density: 1734, Young_modulus: 1e6, Poisson_ratio: 0.3, mu_fric_s: 0.9, mu_fric_2: 0.9}
    solver:
      kernel: {initial_spacing: 0.01}
      particle_shifting: {shifting_method: PPST_XSPH, shifting_xsph_eps: 0.25}
      viscosity: {viscosity_method: ARTIFICIAL_BILATERAL, artificial_viscosity: 0.05}

test:
  mode: TEST
  settling_time: 0
  time_delay: 0.1
  slip_ratio: {value: 0.2, base_speed: 0.2}

coupling:
  crm:
    active_domain: {type: BOX, size: [0.6, 0.6, 0.8]}

simulation: {time_step: auto, end_time: 10, gravity: [0, 0, -9.81]}
output: {format: NONE, fps: 100}
