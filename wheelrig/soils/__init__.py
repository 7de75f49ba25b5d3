"""Soil from a name or from measurements: presets, virtual tests and calibration. See docs/soil-lab.md.

Reading a terrain needs `presets`, so this module imports nothing.
"""
