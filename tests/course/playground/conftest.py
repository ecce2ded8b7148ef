import pytest

from normlab.course.playground.frames import register_datasets
from normlab.course.playground.page_data import load_builtin_datasets


@pytest.fixture(scope="session", autouse=True)
def builtin_datasets():
    """Initialize native Python as the page initializes its own."""
    datasets = load_builtin_datasets()
    register_datasets(datasets)
    return datasets
