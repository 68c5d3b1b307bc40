"""Store a run, a project and a study as this version writes them: python -m tests.stored.make FORMAT_VERSION."""

import json
import os
import shutil
import sys
from pathlib import Path

from corefnet.cli.main import main
from corefnet.corpus import write_documents
from tests.annotation.helpers import BOAT, HER, HIM, IT, MARA, SHE, TOM, Table, tale
from tests.helpers import SAMPLE
from tests.stored.reading import COMMON, STUDY, TRAIN, observed


def annotate(table):
    table.do("link", mention=HER, antecedent=MARA, accepted=True)
    table.do("pair", mention=SHE, other=HER, same=True, author="ben")
    table.do("mention", mention=(3, 4), valid=True)
    table.do("boundary", mention=(3, 4), to=BOAT)
    table.do("group", clusters=[[BOAT, IT], [TOM]])
    table.do("link", mention=TOM, antecedent=None, rejected=MARA, accepted=False)
    table.do("skip", mention=HIM)
    table.do("undo", entry=table.do("link", mention=HIM, antecedent=TOM))
    table.do("passage", passage=(0, 5))
    for kind, options in (("complete", {"clusters": [[MARA]]}), ("reopen", {}), ("complete", {"clusters": [[MARA]]})):
        table.do(kind, document="done", **options)
    table.do("set_aside", document="done", test=True)
    edited = {"document": "edited"}
    table.do("draft", passage=(0, 9), clusters=[[MARA, HER], [BOAT, SHE]], doubtful=[SHE], **edited)
    table.do("edit", entity=3, mentions=[SHE], dropped=[HER], **edited)
    table.do("merge", entity=3, into=1, **edited)
    table.do("rename", entity=1, name="Mara", **edited)
    table.do("confirm", passage=(0, 9), clusters=[[MARA, SHE], [BOAT]], **edited)
    table.do("second", passage=(0, 9), clusters=[[MARA, SHE]], done=True, author="ben", **edited)
    table.do("copies", entity=4, mentions=[TOM], dropped=[HIM], words=34, **edited)


if __name__ == "__main__":
    folder = Path(__file__).with_name(sys.argv[1]).resolve()
    folder.mkdir()
    os.chdir(folder)
    write_documents(SAMPLE.train[:5], "documents.jsonl")
    assert main(["train", *TRAIN]) == main(["simulate", *STUDY]) == 0
    assert main(["train", *COMMON, "model=ranking", "model.pair_size=4", "epochs=2", "output_dir=ranking"]) == 0
    annotate(Table(Path("project"), "ranking", [tale(), tale("done"), tale("edited")]))
    for unneeded in ("ranking", "matrix/logs"):
        shutil.rmtree(unneeded)
    for pattern in ("*.png", "*.html", "*.csv", "*.lock"):
        for path in folder.rglob(pattern):
            path.unlink()
    Path("expected.json").write_text(json.dumps(observed(Path()), indent=1) + "\n")
