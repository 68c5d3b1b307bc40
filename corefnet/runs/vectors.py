"""Word vectors through gensim: trained on the spot, downloaded, or read from a GloVe or word2vec file."""

import contextlib
import gzip
import io
import logging
import math
import shutil
import socket
import sys
import tempfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
import torch
from gensim.models import KeyedVectors, Word2Vec

from corefnet.document import Document
from corefnet.errors import DownloadError, InputError
from corefnet.files import GZIP_MAGIC, encoding_of

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 20
_SNIFFED_BYTES = 2**16


class Vectors(NamedTuple):
    words: list[str]
    table: torch.Tensor


def train_vectors(documents: Sequence[Document], dimensions: int, epochs: int, seed: int) -> Vectors:
    sentences = [
        [word.lower() for word in document.words(span)] for document in documents for span in document.sentences
    ]
    # One worker, because several make the result depend on timing.
    vectors = Word2Vec(
        sentences, vector_size=dimensions, window=3, min_count=1, sg=1, epochs=epochs, workers=1, seed=seed
    ).wv
    table = torch.tensor(vectors.vectors)
    # On little text all vectors point the same way; centred and scaled, they are as far apart as GloVe's.
    table = table - table.mean(0)
    return Vectors(list(vectors.index_to_key), 0.6 * table / table.std(0, correction=0).clamp(min=1e-6))


def download_vectors(name: str) -> Path:
    """The file of one of gensim's vector sets, fetched on first use."""
    from gensim import downloader

    # The downloader asks its server even when it has the file, and has no timeout of its own.
    cached = Path(downloader.BASE_DIR) / name / f"{name}.gz"
    if cached.is_file():
        return cached
    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(_TIMEOUT_SECONDS)
    downloader.logger.disabled = True
    try:
        with contextlib.redirect_stdout(sys.stderr):
            # return_path, because loading would import a Python file that came with the download.
            return Path(downloader.load(name, return_path=True))
    except Exception as error:  # The downloader raises bare Exception for a bad checksum.
        raise DownloadError(
            f'gensim could not fetch the vectors "{name}" ({str(error).splitlines()[0][:160]}). Check the name and the '
            "network, or use embeddings=file embeddings.path=FILE, or embeddings=corpus."
        ) from None
    finally:
        socket.setdefaulttimeout(timeout)
        downloader.logger.disabled = False


def read_vectors(path: Path, limit: int | None = None) -> Vectors:
    """Read GloVe or word2vec, text or binary, plain or gzipped. ``limit`` keeps the first rows."""
    try:
        with path.open("rb") as raw:
            zipped = raw.read(2) == GZIP_MAGIC
        with (gzip.open if zipped else open)(path, "rb") as file, tempfile.TemporaryDirectory() as folder:
            start = file.read(_SNIFFED_BYTES)
            file.seek(0)
            clean, binary = Path(folder) / "vectors", _is_binary(start)
            if binary:
                with clean.open("wb") as copy:
                    shutil.copyfileobj(file, copy)
            else:
                with clean.open("w", encoding="utf-8", newline="\n") as text:
                    _write_clean_rows(io.TextIOWrapper(file, encoding_of(start)), text, path, limit)
            vectors = KeyedVectors.load_word2vec_format(
                str(clean), binary=binary, no_header=not binary, limit=limit if binary else None
            )
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zlib.error, MemoryError) as error:
        reason = getattr(error, "strerror", None) or str(error)[:120]
        raise InputError(
            f"{path}: cannot be read as word vectors ({reason}). Give a GloVe or word2vec file, in UTF-8."
        ) from None
    # A repeated word leaves a nameless row behind.
    rows = [row for row, word in enumerate(vectors.index_to_key) if word is not None]
    if not np.isfinite(vectors.vectors).all():
        raise InputError(f"{path}: a vector holds a value that is not a finite number. Remove that row.")
    return Vectors([vectors.index_to_key[row] for row in rows], torch.tensor(vectors.vectors[rows]))


def _is_binary(start: bytes) -> bool:
    header, _, rest = start.partition(b"\n")
    fields = header.split()
    if len(fields) != 2 or not all(field.isdigit() for field in fields):
        return False
    first_vector = rest.lstrip().partition(b" ")[2][: 4 * int(fields[1])].partition(b"\n")[0]
    is_text = len(first_vector.split()) >= min(int(fields[1]), 2) - 1 and all(
        32 <= byte < 127 or byte in b"\t\r" for byte in first_vector
    )
    return not (is_text and first_vector)


def _write_clean_rows(lines: Iterable[str], clean: IO[str], path: Path, limit: int | None) -> None:
    """gensim misreads or trips on blank lines, tabs, short rows and repeated words, so it gets none of them."""
    seen: set[str] = set()
    width, promised, rows = 0, None, 0
    for number, line in enumerate(lines, start=1):
        # ASCII blanks only: a no-break space is part of a word.
        fields = [field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field]
        if not fields:
            continue
        if not width and len(fields) == 2 and all(field.isdigit() for field in fields):
            promised, width = map(int, fields)
            continue
        width = width or len(fields) - 1
        word, values = "\u00a0".join(fields[:-width]), fields[-width:]
        if (
            not width
            or not word
            or not _are_numbers(values)
            or (len(fields) > width + 1 and _are_numbers(fields[1:-width]))
        ):
            raise InputError(
                f"{path}, line {number}: this is not a word and {width or 'some'} finite numbers. Correct or remove it."
            )
        rows += 1
        if word not in seen:
            seen.add(word)
            clean.write(f"{word} {' '.join(values)}\n")
        if rows == limit:
            break
    if not rows or (promised is not None and rows < min(promised, limit or promised)):
        raise InputError(f"{path}: it holds {rows} vectors, so it is empty or cut short. Copy the file again.")
    if rows > len(seen):
        log.warning("%d repeated word(s) in %s keep their first vector", rows - len(seen), path)


def _are_numbers(fields: list[str]) -> bool:
    try:
        return math.isfinite(sum(map(float, fields)))
    except ValueError:
        return False
