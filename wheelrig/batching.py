"""Which runs can be the worlds of one simulation."""

from collections.abc import Hashable

from wheelrig.spec import Specification
from wheelrig.terrains import choose_steps, kind_of


def batch_key(spec: Specification) -> Hashable:
    """Runs with equal keys can share a simulation, and each then gives the result that it would give alone.

    Raises SpecError if the run cannot be made at all.
    """
    kind, steps = kind_of(spec), choose_steps([spec])
    return (
        spec.terrain.type,
        spec.wheel.tire is None,
        spec.simulation.precision,
        kind.batch_key(spec) if hasattr(kind, "batch_key") else None,
        (steps.rig_s, steps.multibody_substeps, steps.terrain_substeps),
    )
