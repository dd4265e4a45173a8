import pytest

from scripts.write_reference import PAGES


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_the_reference_pages_are_current(path):
    assert path.read_text(encoding="utf-8") == PAGES[path](), "run `make docs`"
