import pytest
import yaml

from tests.wheelrig.rig.analytic import FILE
from wheelrig.spec import load


@pytest.fixture
def specify(tmp_path):
    """A specification from changes to the `test` section, and to other keys by dotted name."""

    def build(others=(), **test):
        path = tmp_path / "case.yaml"
        path.write_text(yaml.safe_dump(FILE | {"test": FILE["test"] | test}))
        return load(path, others)

    return build
