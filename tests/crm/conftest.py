import sys
from pathlib import Path

import pytest

# For `beds`, which the tests of this folder share.
sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture(autouse=True)
def _started(backend):
    """Every test here runs kernels."""
