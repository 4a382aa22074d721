import pytest

from acceptance.campaigns import Campaign


@pytest.fixture
def campaign(tmp_path):
    return Campaign(tmp_path)
