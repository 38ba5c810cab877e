import pytest

import wakeline as wl


@pytest.fixture
def read_text(tmp_path):
    """Read text or bytes from a file whose name says nothing of the format."""

    def read(content, **options):
        path = tmp_path / "input.dat"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return wl.read(path, **options)

    return read
