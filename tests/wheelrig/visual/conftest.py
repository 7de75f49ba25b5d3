"""A small made-up bed under a wheel, and short real runs."""

from pathlib import Path

import numpy as np
import pytest

import wheelrig
from coupling.shapes import Drum, Grousers
from wheelrig.visual.frames import Frame, Part, Stage, surface

CONFIGS = Path(__file__).parents[3] / "configs"


@pytest.fixture(autouse=True)
def no_display(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)


@pytest.fixture
def example():
    return lambda name, *overrides: wheelrig.load(CONFIGS / f"{name}.yaml", ["plots.figures=[]", *overrides])


@pytest.fixture(scope="session")
def stage():
    wheel = surface(Drum(0.1, 0.08, Grousers(8, 0.02, 0.01)))
    return Stage("CRM", np.array([[-0.3, -0.1, -0.08], [0.3, 0.1, 0.0]]), 0.02, 0.12, (wheel,))


@pytest.fixture(scope="session")
def frame_at():
    """Frame n is at n/25 s. Its wheel has rolled on, it has lost n particles, and the soil's speed is n/10 m/s."""

    def frame(number):
        points_m = (np.indices((20, 10, 4)).reshape(3, -1).T + 0.5) * 0.02 + [-0.2, -0.1, -0.08]
        points_m = points_m[number:].astype(np.float32)
        velocity = np.tile(np.float32([0, 0, number / 10]), (len(points_m), 1))
        poses = np.eye(4)[None].copy()
        poses[0, :3, 3] = 0.01 * number, 0, 0.12
        links_m = poses[:, None, :3, 3] + [[0, 0, 0], [0, 0.3, 0.1]]
        soil = Part(points_m, np.arange(len(points_m))[:, None], {"velocity_m_s": velocity})
        return Frame(number / 25, poses, links_m, np.zeros((0, 2, 3)), soil)

    return frame
