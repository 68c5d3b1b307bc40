"""Reading text as people save it, and writing files so that none is ever half there."""

import codecs
import gzip
import io
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from corefnet.errors import InputError

MAX_FILE_BYTES = 2**30
#: For formats with a token or an annotation on each line. In text and jsonlines, a line may be a whole book.
MAX_ROW_CHARACTERS = 100_000
GZIP_MAGIC = b"\x1f\x8b"

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Not str.splitlines, which also splits at U+2028 and U+0085 inside JSON strings.
_LINE_END = re.compile(r"\r*\n|\r")


def encoding_of(data: bytes) -> str:
    """The encoding that a byte order mark names, else UTF-8."""
    return next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")


def decode(data: bytes, name: str, named_encoding: str | None = None) -> str:
    """Decode plain or gzipped bytes, leaving line ends as they are."""
    if data.startswith(GZIP_MAGIC):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name}: the gzip data is damaged ({error}). Copy the file again.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{name}: it holds more than {MAX_FILE_BYTES:,} bytes. Split it into several files.")
    encoding = named_encoding or encoding_of(data)
    if encoding == "utf-8-sig" and b"\0" in data:
        raise InputError(
            f"{name}: it holds NUL bytes, so it is binary, or UTF-16 without a byte order mark. Save it as UTF-8 text."
        )
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(
            f"{name}, line {line}: byte 0x{error.object[error.start]:02x} is not valid "
            f"{encoding.removesuffix('-sig').upper()}, so the file is binary or in another encoding. "
            "Save it as UTF-8 text."
        ) from None


def read_text(path: Path, encoding: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            return decode(file.read(MAX_FILE_BYTES + 1), str(path), encoding)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path and its permissions.") from None


def split_lines(text: str) -> list[str]:
    """Split at any line end. Joining files leaves byte order marks at line starts, so those go."""
    if "\r" not in text and "\ufeff" not in text:
        return text.split("\n")
    return [line.lstrip("\ufeff") for line in _LINE_END.split(text)]


def split_rows(text: str, name: object) -> list[str]:
    lines = split_lines(text)
    if max(map(len, lines)) > MAX_ROW_CHARACTERS:
        number = next(number for number, line in enumerate(lines, start=1) if len(line) > MAX_ROW_CHARACTERS)
        raise InputError(
            f"{name}, line {number}: it has more than {MAX_ROW_CHARACTERS:,} characters. Restore the file's line ends."
        )
    return lines


def is_scratch(path: Path) -> bool:
    """Whether `replacing` made this. Only a killed process leaves one behind."""
    return bool(re.fullmatch(r"\.[0-9a-f]{12}\.(partial.*|old)", path.name))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes ``path``'s place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")
    retired = scratch.with_suffix(".old")
    try:
        yield scratch
        # Or a machine that loses power could be left with the new name and no content.
        for written in filter(Path.is_file, (scratch, *scratch.rglob("*"))):
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        if scratch.is_dir() and path.is_dir():
            path.rename(retired)
        os.replace(scratch, path)
    finally:
        if retired.exists() and not path.exists():
            retired.rename(path)
        for leftover in (scratch, retired):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink(missing_ok=True)


def write_text(path: Path, text: str | Iterable[str]) -> None:
    """Write UTF-8 atomically, gzipped if the name ends in .gz."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with replacing(path) as scratch, opener(scratch, "wt", encoding="utf-8", newline="") as file:
        try:
            file.writelines([text] if isinstance(text, str) else text)
        except UnicodeEncodeError as error:
            near = ascii(error.object[max(error.start - 20, 0) : error.end + 20])
            raise InputError(
                f"{path}: the text holds half of a character, in {near}. Correct it, or write jsonlines."
            ) from None
