"""The terrains other than SPH soil, in Taichi. Importing this package alone does not import Taichi."""
