"""The corpora that corefnet knows by name, their official splits and their download."""

import logging
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from corefnet.corpus import knowtator, pronouns
from corefnet.corpus.defects import Defects
from corefnet.corpus.formats import read_documents
from corefnet.document import Document
from corefnet.errors import ConfigError, DownloadError, InputError
from corefnet.files import read_text, split_lines
from corefnet.locations import data_folder
from corefnet.settings import unknown_choice

log = logging.getLogger(__name__)

SPLITS = ("train", "dev", "test")
DOWNLOADS = {"litbank": "litbank/", "ontogum": "gum/", "craft": "craft/", "gap": "gap/", "winobias": "winobias/"}
_HOST = "https://raw.githubusercontent.com"
# A file's place in the data folder is its folder here, then its path in the pinned commit.
_COMMITS = {
    "litbank/coref/": "dbamman/litbank/3e50db0ffc033d7ccbb94f4d88f6b99210328ed8",
    "litbank/data/": "dbamman/lrec2020-coref/e30de53743d36d1ea2c9e7292c69477fa332713c",
    "gum/": "amir-zeldes/gum/72ce5ac14978a324c2fd18d49484e65292cbe316",
    "craft/": "UCDenver-ccp/CRAFT/2abe82b8bb8089448b84937d5f61d8c218011322",
    "gap/": "google-research-datasets/gap-coreference/83135f26025cdd705c04f77e940d0c9201116b80",
    "winobias/": "uclanlp/corefBias/0bce984dd081bbc10b0622f326727a024c607895",
}
_HERE = Path(__file__).parent


@dataclass(frozen=True)
class Corpus:
    name: str
    scheme: str
    train: list[Document]
    dev: list[Document]
    test: list[Document]
    keeps_singletons: bool


def checksums(name: str) -> dict[str, str]:
    """The SHA-256 of each file of a named corpus, by its path in the data folder."""
    if name not in DOWNLOADS:
        raise unknown_choice("corpus", name, DOWNLOADS)
    rows = (line.split() for line in (_HERE / "checksums.txt").read_text(encoding="utf-8").splitlines())
    return {path: digest for digest, path in rows if path.startswith(DOWNLOADS[name])}


def source_url(path: str) -> str:
    host = os.environ.get("COREFNET_MIRROR", _HOST).rstrip("/")
    commit = next(commit for prefix, commit in _COMMITS.items() if path.startswith(prefix))
    return f"{host}/{commit}/{path.partition('/')[2]}"


def download(name: str, root: Path | None = None) -> Path:
    """Fetch the files that are missing or changed. Each is checked before it takes its place."""
    import pooch
    from tqdm import tqdm

    root = root or data_folder()
    pooch.get_logger().setLevel(logging.ERROR)
    for path, digest in tqdm(checksums(name).items(), desc=name, unit="file"):
        target, url = root / path, source_url(path)
        if target.is_file() and pooch.file_hash(str(target)) == digest:
            continue
        try:
            pooch.retrieve(url, f"sha256:{digest}", fname=target.name, path=target.parent)
        except ValueError:
            raise DownloadError(f"{url} does not match its checksum, so it was not kept. Try again later.") from None
        except OSError as error:
            raise DownloadError(
                f"could not fetch {url} into {target.parent} ({type(error).__name__}). "
                "Check the network and the folder, "
                f'or run "corefnet download {name}" elsewhere and point COREFNET_DATA at a copy.'
            ) from None
    return root / DOWNLOADS[name]


def _present(name: str, root: Path | None) -> Path:
    root = root or data_folder()
    if not all((root / path).is_file() for path in checksums(name)):
        log.info("Downloading %s into %s", name, root)
        download(name, root)
    return root / DOWNLOADS[name]


def _corpus(name: str, files: list[list[Path]], scheme: str, singletons: bool, skip_broken: bool = False) -> Corpus:
    train, dev, test = (
        [replace(document, scheme=scheme) for document in read_documents(split, skip_broken=skip_broken)]
        if split
        else []
        for split in files
    )
    return Corpus(name, scheme, train, dev, test, singletons)


def litbank(fold: int = 0, root: Path | None = None) -> Corpus:
    if fold not in range(10):
        raise ConfigError(f"data.fold={fold} is not valid. LitBank's folds are 0 to 9.")
    folder = _present("litbank", root)
    lists = (read_text(folder / f"data/litbank_tenfold_splits/{fold}/{split}.ids").split() for split in SPLITS)
    files = [[folder / "coref/conll" / f"{Path(name).stem}.conll" for name in names] for names in lists]
    return _corpus(f"litbank fold {fold}", files, "litbank", singletons=True)


def ontogum(root: Path | None = None) -> Corpus:
    """GUM in the OntoNotes scheme, without the masked Reddit documents and the test2 list."""
    folder = _present("ontogum", root)
    lists: dict[str, list[Path]] = {}
    heading = ""
    for line in split_lines(read_text(folder / "splits.md")):
        if line.startswith("## "):
            heading = line[3:].strip()
        elif (item := re.fullmatch(r"\s*\* (\S+)\s*", line)) and not item[1].startswith("GUM_reddit"):
            lists.setdefault(heading, []).append(folder / "coref/ontogum/conllu" / f"{item[1]}.conllu")
    return _corpus("ontogum", [lists[split] for split in SPLITS], "ontonotes", singletons=False)


def craft(root: Path | None = None) -> Corpus:
    """Those of CRAFT's articles that are under a Creative Commons Attribution licence or in the public domain."""
    folder, defects = _present("craft", root), Defects()
    allowed = {Path(path).stem for path in checksums("craft")}

    def article(name: str) -> Document:
        chains, text = f"coreference-annotation/knowtator-2/{name}.xml", f"articles/txt/{name}.txt"
        return replace(knowtator.read(folder / chains, folder / text, defects), scheme="craft")

    lists = (read_text(folder / f"articles/ids/craft-ids-{split}.txt").split() for split in SPLITS)
    train, dev, test = ([article(name) for name in names if name in allowed] for names in lists)
    defects.warn()
    return Corpus("craft", "craft", train, dev, test, keeps_singletons=False)


def gap(root: Path | None = None) -> list[Document]:
    """GAP's development file as pair labels. Its validation file is for scoring."""
    path = _present("gap", root) / "gap-development.tsv"
    return [pronouns.pair_labels(case) for case in pronouns.read_cases(path) or ()]


def genre(document: Document) -> str:
    """The genre in a GUM document's id, such as "news" in ``GUM_news_iodine``."""
    return document.id.split("_")[1]


def ontonotes(root: Path, language: str = "english", skip_broken: bool = False) -> Corpus:
    """The ``*_gold_conll`` files of a CoNLL-2012 release, split by the folders they lie under."""
    found = [path for path in sorted(root.rglob("*_gold_conll*")) if path.is_file()]
    others = {"english", "chinese", "arabic"} - {language}
    found = [path for path in found if not others.intersection(path.relative_to(root).parts)]
    files = []
    for names in (("train",), ("development", "dev"), ("conll-2012-test",), ("test",)):
        split = [path for path in found if set(names).intersection(path.relative_to(root).parts)]
        # The v9 test files repeat v4's documents without coreference, so one version is read: the first.
        version = min((path.name.rpartition(".v")[2] for path in split if ".v" in path.name), default="")
        files.append([path for path in split if path.name.endswith(version)])
    train, dev, shared_task_test, test = files
    if not train or not dev:
        raise InputError(
            f"{root}: no {language} *_gold_conll files lie under train/ and development/ folders there. "
            "Set data.root to the data folder of a CoNLL-2012 release."
        )
    return _corpus("ontonotes", [train, dev, shared_task_test or test], "ontonotes", False, skip_broken)
