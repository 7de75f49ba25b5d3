"""The start-up of Taichi, and what kernels share."""
