import gzip
import lzma
import tarfile
import zipfile

import pytest

from finlake.errors import BadInput, UsageError
from finlake.udfs import files


def contents(path):
    return [(file.path.name, file.read()) for file in files.unpack(str(path))]


def test_folders_globs_and_uris_name_the_same_files(tmp_path):
    (tmp_path / "deep [1]").mkdir()
    (tmp_path / "loop").symlink_to(tmp_path)
    for name in ("a.txt", "deep [1]/b c.txt", ".DS_Store"):
        (tmp_path / name).write_text("x")
    expected = {str(tmp_path / "a.txt"), str(tmp_path / "deep [1]/b c.txt")}
    for location in (str(tmp_path), tmp_path.as_uri()):
        assert {each.source for each in files.find(location)} == expected
    assert [each.source for each in files.find(f"{tmp_path}/*.txt")] == [str(tmp_path / "a.txt")]
    with pytest.raises(UsageError, match="does not exist"):
        files.locate(f"{tmp_path}/*.htm")


def test_archives(tmp_path):
    (tmp_path / "a.txt.GZ").write_bytes(gzip.compress(b"one"))
    (tmp_path / "a.txt.xz").write_bytes(lzma.compress(b"one"))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("in/a.txt.gz", gzip.compress(b"one"))
        archive.writestr("__MACOSX/._a.txt", b"junk")
    for name in ("a.txt.GZ", "a.txt.xz", "a.zip"):
        assert contents(tmp_path / name) == [("a.txt", b"one")]


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.gz", gzip.compress(b"one" * 9)[:-9], "cut short"),
        ("a.zip", b"not a zip", "damaged"),
        ("a.txt", b" \n", "empty"),
        ("a.gz", gzip.compress(b"x" * 1001), "split it"),
        ("a.tar.gz", gzip.compress(tarfile.TarInfo("a.txt").tobuf()), "tar archive"),
    ],
)
def test_faulty_files(tmp_path, monkeypatch, name, data, reason):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(BadInput, match=reason):
        contents(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["text\nNestlé", "word,category\nüber,positive\n", "It’s £5", "a" * 100_001 + "’s"])
def test_short_and_nearly_ascii_text_decodes_right(text, encoding):
    assert files.decode(text.encode(encoding)) == text


def test_a_servers_refusal_is_no_fault_of_the_file(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise PermissionError("The provided token has expired.")

    monkeypatch.setattr(type(files.storage_of(str(tmp_path))[0]), "open", refuse)
    with pytest.raises(PermissionError):
        next(files.unpack(str(tmp_path / "a.txt"))).read()
