import pytest

from wakeline import WakelineError
from wakeline.base.output import replacing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")

    def write_half():
        with replacing(target) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    target, link = tmp_path / "private.csv", tmp_path / "link.csv"
    target.touch(0o600)
    link.symlink_to(target)
    with replacing(link) as temporary:
        temporary.write_text("new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


@pytest.mark.parametrize(("name", "cause"), [("", "it is a folder"), ("no/such.csv", "there is no folder")])
def test_impossible_paths_are_named(tmp_path, name, cause):
    with pytest.raises(WakelineError, match=cause), replacing(tmp_path / name):
        pass


def test_an_output_can_go_to_an_object_store():
    fsspec = pytest.importorskip("fsspec")
    with replacing("memory://bucket/out.csv") as temporary:
        temporary.write_text("new")
    assert fsspec.filesystem("memory").cat_file("/bucket/out.csv") == b"new"
