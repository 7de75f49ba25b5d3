from pathlib import Path

import pytest

import wheelrig

CONFIGS = Path(__file__).parents[3] / "configs"


@pytest.fixture
def example():
    return lambda name, overrides=(): wheelrig.load(CONFIGS / f"{name}.yaml", overrides)
