"""The SPH solver file."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from wheelrig.spec.fields import NOT_YET, Count, NonNegative, Positive, Section, TimeStep, no_effect, word


class SphSettings(Section):
    """General SPH settings."""

    free_surface_threshold: Annotated[float, Field(ge=0, lt=3)] = 2.0
    """A particle is on the free surface where the divergence of position, 3 in the bulk, is below this."""
    eos_type: Annotated[Literal["ISOTHERMAL", "TAIT"], word()] | None = no_effect()
    use_delta_sph: bool | None = no_effect()
    delta_sph_coefficient: NonNegative | None = no_effect()
    max_velocity: NonNegative | None = no_effect()
    min_distance_coefficient: NonNegative | None = no_effect()
    density_reinit_steps: NonNegative | None = no_effect()
    use_density_based_projection: bool | None = no_effect()


class Kernel(Section):
    """Resolution and smoothing."""

    kernel_type: Annotated[Literal["CUBIC_SPLINE"], word("QUADRATIC", "QUINTIC_SPLINE", "WENDLAND")] = "CUBIC_SPLINE"
    """The smoothing kernel."""
    initial_spacing: Positive = 0.01
    """The distance between particles (m)."""
    d0_multiplier: Annotated[float, Field(ge=1, le=2)] = 1.2
    """The smoothing length, in spacings."""


class Discretization(Section):
    """Corrections of the SPH operators."""

    use_consistent_gradient_discretization: bool = False
    """True is not supported yet."""
    use_consistent_laplacian_discretization: bool | None = no_effect()

    @field_validator("use_consistent_gradient_discretization")
    @classmethod
    def _plain_gradient_only(cls, consistent: bool) -> bool:
        if consistent:
            raise ValueError(f"true is {NOT_YET}; allowed: false")
        return consistent


class BoundaryConditions(Section):
    """The markers that stand for the walls and the wheel."""

    boundary_method: Annotated[Literal["ADAMI"], word("HOLMES")] = "ADAMI"
    """How markers take their velocity and stress from the soil."""
    num_bce_layers: Annotated[int, Field(ge=2, le=10)] = 3
    """Layers of markers under each surface; more are used if the kernel reaches deeper."""


IntegrationScheme = Literal["EULER", "RK2", "VERLET", "SYMPLECTIC", "IMPLICIT_SPH"]


class Integration(Section):
    """The soil's time step."""

    time_step: TimeStep | None = None
    """Never exceeded, and divided if it is unstable (s). Omitted: the largest safe step."""
    use_variable_time_step: bool = False
    """True takes the largest safe step."""
    integration_scheme: Annotated[IntegrationScheme, word()] | None = no_effect()
    """Stress and velocity are always staggered."""


class ProximitySearch(Section):
    """The neighbour search."""

    num_proximity_search_steps: Count | None = no_effect()
    """Lists are rebuilt when the soil's motion calls for it."""


ShiftingMethod = Literal["NONE", "PPST", "XSPH", "PPST_XSPH"]


class ParticleShifting(Section):
    """Small moves that keep the particles evenly spread."""

    shifting_method: Annotated[ShiftingMethod, word("DIFFUSION", "DIFFUSION_XSPH")] = "XSPH"
    """XSPH follows the neighbours' mean velocity; PPST pushes overlapping particles apart."""
    shifting_xsph_eps: Annotated[float, Field(ge=0, le=1)] = 0.5
    """The strength of XSPH."""
    shifting_ppst_push: NonNegative = 3.0
    """The strength of PPST between particles that are too close."""
    shifting_ppst_pull: NonNegative = 1.0
    """The strength of PPST between particles that are too far apart."""
    shifting_beta_implicit: NonNegative | None = no_effect()
    shifting_diffusion_A: NonNegative | None = no_effect()
    shifting_diffusion_AFSM: NonNegative | None = no_effect()
    shifting_diffusion_AFST: NonNegative | None = no_effect()


class Viscosity(Section):
    """Numerical damping."""

    viscosity_method: Annotated[
        Literal["ARTIFICIAL_UNILATERAL", "ARTIFICIAL_BILATERAL"],
        word(LAMINAR="LAMINAR is the viscosity of a fluid, and CRM soil has none"),
    ] = "ARTIFICIAL_UNILATERAL"
    """UNILATERAL damps only particles that approach each other."""
    artificial_viscosity: NonNegative = 0.02
    """Keep it low: it acts as strength."""


class SphSolver(Section):
    """How the soil is solved."""

    sph: SphSettings = Field(default_factory=SphSettings)
    kernel: Kernel = Field(default_factory=Kernel)
    discretization: Discretization = Field(default_factory=Discretization)
    boundary_conditions: BoundaryConditions = Field(default_factory=BoundaryConditions)
    integration: Integration = Field(default_factory=Integration)
    proximity_search: ProximitySearch = Field(default_factory=ProximitySearch)
    particle_shifting: ParticleShifting = Field(default_factory=ParticleShifting)
    viscosity: Viscosity = Field(default_factory=Viscosity)
