"""Read text in whatever encoding it was saved, and write files whole."""

import csv
import io
from collections.abc import Collection, Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from bs4 import UnicodeDammit


def decode(data: bytes) -> str:
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup or ""


def as_csv(rows: Iterable[Iterable[str]]) -> str:
    csv.writer(file := io.StringIO()).writerows(rows)
    return file.getvalue()


def as_zip(files: dict[str, bytes], programs: Collection[str] = ()) -> bytes:
    """A zip of files that anyone may read, and of which the ``programs`` may be run."""
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.create_system = 3  # Unix, so that the permissions count
            entry.external_attr = (0o100755 if name in programs else 0o100644) << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return file.getvalue()


def save(path: Path, content: str | bytes) -> Path:
    """Write all or nothing, so that a full disk never leaves half a table to upload."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if path.is_file() and path.read_bytes() == data:
        return path
    draft = path.with_name(f".{path.name}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(data)
        return draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(f"cannot write {path}: {error.strerror}") from error
