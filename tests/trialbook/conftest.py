import pytest

from tests.trialbook.support import Lab


@pytest.fixture
def lab(tmp_path):
    """An empty notebook."""
    return Lab.start(tmp_path / "lab")
