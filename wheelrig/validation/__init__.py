"""Rig and soil against theory and measurement. See docs/validation.md."""
