import pytest

from skface import Gallery

from ..gallery.conftest import gt  # noqa: F401


@pytest.fixture
def family(gt, tmp_path):  # noqa: F811
    """A gallery of three people. The names would be code in a careless file."""
    gallery, names = Gallery(tmp_path / "family"), ["Ada", '<b>"Bo" & co', "=Cy"]
    gallery.enroll(
        [p for photos in gt[:3] for p in photos[:3]], [n for n in names for _ in "abc"]
    )
    return gallery
