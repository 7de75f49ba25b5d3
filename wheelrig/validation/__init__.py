"""Rig and soil against theory and measurement. See docs/validation.md."""

# The modules of `cases`, cheapest first. Light to import, for `--help`.
CASES = (
    *("elements", "elastic", "rest", "repose", "column", "footing", "cratering"),
    *("energy", "scaling", "viscosity", "trec", "mgru3", "rashid"),
)
