"""The `output`, `plots` and `visualization` sections."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from wheelrig.spec.fields import NonNegative, Positive, Section, Vector, not_zero, word


class Output(Section):
    """The database that is written beside `channels.csv`."""

    format: Annotated[Literal["NONE", "ASCII", "HDF5"], word()]
    """Also read under its older name, `type`."""
    mode: Annotated[Literal["FRAMES", "SERIES"], word()] = "FRAMES"
    """One record for each frame, or one series for each channel."""
    fps: Annotated[Positive, not_zero("no sample would ever be taken; `format: NONE` turns the database off")] = 100.0
    """Samples each second, for the database, the plots and `channels.csv`."""


class Figure(Section):
    """One plot. A channel's name alone stands for that channel against time."""

    y: Annotated[tuple[str, ...], Field(min_length=1)]
    """The channels to draw; one name needs no list."""
    x: str = "time"
    """A channel, or `time`."""
    title: str | None = None
    """Shown above the plot."""
    y_range: tuple[float, float] | None = None
    """[min, max]. Omitted: fitted to the data."""

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"y": given} if isinstance(given, str) else given

    @field_validator("y", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, given: Any) -> Any:
        return (given,) if isinstance(given, str) else given

    @field_validator("y_range")
    @classmethod
    def _has_an_extent(cls, limits: tuple[float, float] | None) -> tuple[float, float] | None:
        if limits is not None and limits[0] >= limits[1]:
            raise ValueError(f"must be [min, max] with min below max; found {list(limits)}")
        return limits


class Plots(Section):
    """Plots drawn when the run ends."""

    output: Annotated[Literal["WINDOW", "PNG", "PDF"], word()] = "PNG"
    """WINDOW is not supported yet: it gives a note, and PNG files."""
    measuring_only: bool = True
    """Leave out the time before the motion starts."""
    figures: tuple[Figure, ...] = ()
    """Figure n is written as `plot_<n>`. An unknown channel gives a note and is skipped."""

    @field_validator("output")
    @classmethod
    def _files_instead_of_windows(cls, output: str) -> str:
        return "PNG" if output == "WINDOW" else output


class Camera(Section):
    """A camera that follows the hub."""

    vertical: Annotated[Literal["Z"], word()] = "Z"
    offset: Vector = (2.0, 2.5, 1.0)
    target_offset: Vector = (0.0, 0.25, -0.25)


class ImageOutput(Section):
    """Rendered frames."""

    save_images: bool = False
    image_type: str = "bmp"


class Visualization(Section):
    """How the rig would be drawn. Checked and accepted; nothing is drawn yet."""

    type: Annotated[Literal["NONE", "PRIMITIVES", "MODEL_FILE", "COLLISION"], word()] = "NONE"
    render_fps: NonNegative = 120.0
    enable_shadows: bool = True
    camera: Camera = Field(default_factory=Camera)
    output: ImageOutput = Field(default_factory=ImageOutput)


ColorMapName = Literal[
    "BLACK_BODY", "BLUE", "BROWN", "COPPER", "FAST", "INFERNO", "JET", "KINDLMANN", "PLASMA", "RED_BLUE"
]


class ColorMap(Section):
    """How particles are coloured."""

    type: Annotated[Literal["NONE", "HEIGHT", "VELOCITY", "DENSITY", "PRESSURE"], word()]
    min: float | None = Field(default=None, validate_default=True)
    """Required unless `type` is NONE."""
    max: float | None = Field(default=None, validate_default=True)
    """Required unless `type` is NONE."""
    up: Vector = (0.0, 0.0, 1.0)
    bimodal: bool = False
    map: Annotated[ColorMapName, word()] = "FAST"

    @field_validator("min", "max")
    @classmethod
    def _scale_has_limits(cls, limit: float | None, info: ValidationInfo) -> float | None:
        if limit is None and info.data.get("type", "NONE") != "NONE":
            raise ValueError(f"is required for type {info.data['type']}: give a number")
        return limit


class CuttingPlane(Section):
    """A plane beyond which particles are hidden."""

    point: Vector
    normal: Vector


class Visibility(Section):
    """Which particles are hidden."""

    planes: tuple[CuttingPlane, ...] = ()
    SPH: bool = True
    BCE: bool = True
    mode: Annotated[Literal["ANY", "ALL"], word()] = "ALL"


class SurfaceReconstruction(Section):
    """Settings of Chrono's surface mesher."""

    smoothing_length: Positive | None = None
    cube_size: Positive | None = None
    surface_threshold: Positive | None = None


class SoilVisualization(Section):
    """How the soil would be drawn. Checked and accepted; nothing is drawn yet."""

    sph_markers: bool = True
    rigid_bce_markers: bool = True
    flex_bce_markers: bool = True
    bndry_bce_markers: bool = False
    active_boxes: bool = False
    color_map: ColorMap | None = None
    visibility: Visibility | None = None
    splashsurf: SurfaceReconstruction | None = None
