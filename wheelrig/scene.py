"""One world's rig as it stands, for pictures. World coordinates."""

from dataclasses import dataclass

from coupling.interface import Array
from wheelrig.terrains.kind import Placement
from wheelrig.wheels import Wheel


@dataclass(frozen=True)
class WheelPose:
    wheel: Wheel
    position_m: Array  # (3,) of the hub
    orientation: Array  # (4,) unit quaternion, scalar first, from the axes of the wheel's shape to the world's


@dataclass(frozen=True)
class Scene:
    wheels: tuple[WheelPose, ...]
    links_m: Array  # (n, 2, 3) the ends of each line of the arms, rods and uprights
    springs_m: Array  # (n, 2, 3) the ends of each spring and shock
    placement: Placement
