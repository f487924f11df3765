import pytest

from cortexsim.experiments import Model


@pytest.fixture(scope="session")
def tiny():
    """A model whose run takes a fraction of a second."""
    stimuli = {"planted": "torus:3x4", "count": 1500}
    return Model({"graph": "torus:3x4", "steps": 6, "stimuli": stimuli})


@pytest.fixture
def no_pages(monkeypatch):
    """Skip the drawing, which takes longer than tiny runs do."""
    monkeypatch.setattr("cortexsim.experiments.Results.figure", lambda *_: None)
