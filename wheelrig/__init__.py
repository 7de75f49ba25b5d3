"""A single-wheel test rig simulator."""
