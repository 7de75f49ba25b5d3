"""What every section of a specification is made of.

The readers hand over every scalar as text, so that the key's type decides what it means: `2e-4` is a number, `y` is
true where a boolean is expected and a letter elsewhere, and `10.10` is a version.
"""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

NOT_YET = "not supported yet"
NO_EFFECT_MARK = "x-no-effect"

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Vector = tuple[float, float, float]
Count = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    """A frozen mapping of a file. An unknown key is an error."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        ser_json_inf_nan="constants",  # A registered assembly's parameters may be infinite.
    )

    @model_validator(mode="before")
    @classmethod
    def _heading_alone_is_an_empty_section(cls, given: Any) -> Any:
        return {} if given == "" else given


def no_effect() -> Any:
    """A key that is checked and accepted but changes nothing here. It is None unless given."""
    return Field(default=None, json_schema_extra={NO_EFFECT_MARK: True})


def word(*later: str, **refused: str) -> BeforeValidator:
    """An enum word in any letter case. `later` are not supported yet, and `refused` gives each word's own reason."""
    reasons = {name: f"{name} is {NOT_YET}" for name in later} | refused

    def to_upper_case(given: Any) -> Any:
        if not isinstance(given, str):
            return given
        if given.upper() in reasons:
            raise ValueError(reasons[given.upper()])
        return given.upper()

    return BeforeValidator(to_upper_case)


def not_zero(reason: str) -> BeforeValidator:
    """Refuse, with the reason, a zero that Chrono's schema allows."""

    def check(given: Any) -> Any:
        try:
            is_zero = float(given) == 0
        except (TypeError, ValueError):
            return given  # the key's own type reports it
        if is_zero:
            raise ValueError(f"cannot be 0: {reason}")
        return given

    return BeforeValidator(check)


def plausible(unit: str, least: float = 0.0, most: float = math.inf) -> AfterValidator:
    """Refuse a value so far from any real one that it must be in another unit."""

    def check(value: float) -> float:
        if not least <= value <= most:
            allowed = f"at least {least:g}" if value < least else f"at most {most:g}"
            raise ValueError(f"{value:g} looks like another unit; this is {unit}; allowed: {allowed}")
        return value

    return AfterValidator(check)


TimeStep = Annotated[Positive, not_zero("time would never advance")]
Density = Annotated[Positive, plausible("in kg/m³", least=20)]
Friction = Annotated[NonNegative, plausible("a ratio of shear to normal force, not an angle", most=3)]
