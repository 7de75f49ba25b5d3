"""Granular soil as a continuum, by smoothed particle hydrodynamics."""
