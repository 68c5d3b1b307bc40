import csv
import json
import re
from collections import Counter

import numpy as np
import pytest
import torch
from filelock import FileLock
from hydra import compose, initialize_config_dir
from sklearn.svm import SVC

from corefnet.corpus import named, write_documents
from corefnet.errors import ConfigError
from corefnet.locations import CONF
from corefnet.model.svm import PairSvm, SvmSettings, pairs_of
from corefnet.report.summary import (
    Curves,
    estimate_table,
    mean_curve,
    minutes_table,
    summarise,
    way_table,
    without_shared_levels,
)
from corefnet.runs.config import to_plain
from corefnet.runs.study.design import plan, split_settings
from corefnet.simulation.protocols import cut_after
from tests.helpers import QUICK, SAMPLE, story, word_embedder
from tests.runs.test_tracking import records

SMALL = (
    *QUICK,
    "active.budget=20",
    "active.round_size=10",
    "active.seed_steps=3",
    "active.steps_per_round=2",
    "epochs=1",
)
SVM = ("model=svm", "protocol=paper", "seeds=[0]", "active.budget=null", "model.single_answers=3", "output_dir=study")


def curves(folder):
    with (folder / "study/curves.csv").open() as file:
        return list(csv.DictReader(file))


def test_a_study_shares_its_seeds_keeps_its_cells_and_reports(cli, tmp_path):
    command = ("simulate", *SMALL, "dilute=true", "+reprice.free.document_change=0", "output_dir=study")
    assert "report.html" in cli(*command, "strategies=[random,auto]").out
    rows = curves(tmp_path)
    assert Counter((row["strategy"], row["seed"]) for row in rows) == {
        (name, seed): 6 for name in ("random", "auto") for seed in "01"
    }
    assert len({(row["seed"], row["split"], row["pair_f1"]) for row in rows if row["round"] == "0"}) == 4
    page = (tmp_path / "study/report.html").read_text()
    assert "other prices: free" in page and "The diluted gold standard" in page
    assert {source[:10] for source in re.findall(r'src="([^"]*)', page)} == {"data:image"}

    next((tmp_path / "study/cells").glob("auto-fold0-seed1*.json")).unlink()
    assert "1 of 6 cells to run" in cli(*command, "strategies=[random,auto]").err
    assert curves(tmp_path) == rows


def test_changed_settings_are_never_taken_for_finished_cells(cli, tmp_path):
    command = (
        "simulate",
        *SMALL,
        "seeds=[0]",
        "full=false",
        "strategies=[capped]",
        "+variants.capped.strategy=inertial",
        "output_dir=study",
    )
    changes = []
    for cap in (1, 20):
        assert "1 of 1 cells to run" in cli(*command, f"+variants.capped.visit_cap={cap}").err
        changes.append(int(curves(tmp_path)[-1]["document_changes"]))
    assert changes[0] > changes[1]


def test_a_cell_that_another_process_holds_is_left_to_it(cli, tmp_path):
    command = ("simulate", *SMALL, "seeds=[0]", "full=false", "strategies=[random]", "output_dir=study")
    cli(*command)
    (cell,) = (tmp_path / "study/cells").glob("*.json")
    cell.unlink()
    with FileLock(cell.with_suffix(".lock")):
        assert "Another process" in cli(*command).err and not cell.exists()
    cell.write_text("{")
    assert "Delete it" in cli(*command).err


def test_the_papers_protocol_with_its_svm(cli, tmp_path):
    outcome = cli(
        "simulate", *SVM, "folds=[9]", "strategies=[random,uncertainty,inertial,random_document,least_bad,cheating]"
    )
    assert outcome.status == 0
    rows = curves(tmp_path)
    assert [row["answers"] for row in rows if row["strategy"] == "uncertainty"][:6] == ["0", "1", "2", "3", "53", "103"]
    assert all(int(row["documents"]) == int(row["round"]) for row in rows if row["strategy"] == "least_bad")
    final = {row["strategy"]: (row["answers"], float(row["pair_f1"])) for row in rows}
    assert final["random"] == final["uncertainty"] and final["cheating"] == final["random_document"]
    page = (tmp_path / "study/report.html").read_text()
    assert all(f"figure {number})" in page for number in (1, 2, 3, 4)) and "a diagnostic" in page

    log = json.loads(next((tmp_path / "study/cells").glob("random-*.json")).read_text())["log"]
    pairs = sum(len(pairs_of(document, word_embedder([document])).features) for document in SAMPLE.train)
    assert len({str(answer) for _, answer in log}) == len(log) == pytest.approx(0.9 * pairs, abs=1)
    assert sum(round == 0 for round, _ in log) == pytest.approx(0.1 * pairs, abs=1)


def test_folds_of_documents_with_a_neural_model_and_wandb(cli, tmp_path):
    options = ("protocol=documents", "folds=[0,1]", "seeds=[0]", "full=false", "strategies=[entropy]", "model=ranking")
    assert cli("simulate", *options, *SMALL, "logger=wandb", "logger.offline=true", "output_dir=study").status == 0
    assert {(row["fold"], row["split"]) for row in curves(tmp_path)} == {("0", "dev"), ("1", "dev")}
    runs = [next(each.run for each in records(path) if each.HasField("run")) for path in tmp_path.rglob("*.wandb")]
    assert sorted((run.run_group, run.display_name) for run in runs) == [
        ("study", name) for name in ("entropy-fold0-seed0", "entropy-fold1-seed0", "report")
    ]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("strategies=[inertail]", 'Did you mean "inertial"'),
        ("strategies=[]", "is empty"),
        ("folds=[10]", "0 to 9"),
        ("seed=3", "seeds=[...]"),
        ("protocol=instances", "need model=svm"),
        ("model=svm", "auto asks for antecedents"),
        ("documents=99", "more than the 28"),
        ("+reprice.x.typo=1", "reprice.x.question"),
    ],
)
def test_mistakes_are_explained(cli, overrides, message):
    outcome = cli("simulate", *overrides.split())
    assert outcome.status == 1 and message in outcome.err


def test_the_svm_skips_pronoun_anaphors():
    assert pairs_of(story(), word_embedder([story()])).instances.nonzero().tolist() == [[2, 0], [2, 1]]


def test_refitting_near_the_margin_gives_scikit_learns_own_machine():
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(600, 4, generator=generator)
    same = (features[:, 0] + 0.5 * torch.randn(600, generator=generator) > 1).numpy()
    svm = PairSvm([features], SvmSettings())
    for size in (40, 200, 500):
        plain = SVC(C=3.0, gamma=0.5 / 4).fit(svm.features[:size], same[:size])
        np.testing.assert_allclose(
            svm.distances(np.arange(size), same[:size]), plain.decision_function(svm.features), atol=0.01
        )


def test_cut_documents_are_the_size_of_the_papers_notes(reference):
    documents = [cut_after(document, 20) for document in named.ontogum(reference / "corpora").train[:64]]
    assert {len(document.mentions) for document in documents} == {20}
    assert 6000 < sum(len(pairs_of(document, word_embedder([document])).features) for document in documents) < 11000


def cell(*points):
    return [{"answers": cost, "minutes": cost / 2, "pair_f1": score, "document_changes": 1} for cost, score in points]


def test_cells_are_interpolated_and_get_a_t_interval():
    mean = mean_curve([cell((0, 0), (10, 10)), cell((0, 2), (4, 6), (20, 22))], "answers", "pair_f1")
    assert (mean.costs.tolist(), mean.scores.tolist()) == ([0, 4, 10], [1, 5, 11])
    assert mean.margins == pytest.approx([12.706] * 3, abs=1e-3)


def test_the_table_of_a_worked_example():
    full = [{"pair_f1": 100}]
    passive = Curves("random", "random", "splits", [cell((0, 50), (100, 90))], full)
    active = Curves("uncertainty", "uncertainty", "splits", [cell((0, 50), (25, 100), (200, 100))], full)
    slow, quick, *by_minutes = summarise([passive, active], "pair_f1")
    assert (slow.to_95, slow.area) == (None, pytest.approx(70))
    assert (quick.to_95, quick.to_99, quick.saving, quick.area) == pytest.approx((22.5, 24.5, 0.8, 93.75), abs=0.02)
    assert by_minutes[1].to_within == pytest.approx(12.125)
    assert (quick.lead, quick.lead_margin) == (pytest.approx(23.75, abs=0.02), None)


def test_scores_over_time_and_the_minutes_to_most_of_the_gain():
    cells = [cell((0, 50), (200, 90)), cell((0, 50), (100, 72), (400, 102))]
    each = Curves("auto", "auto", "splits", cells, [{"pair_f1": 92.5}])
    assert minutes_table([each], "pair_f1", [0, 50, 150])[1] == ["auto", "50.0", "71.0 ± 12.7", "-"]
    assert way_table([each], "pair_f1")[1] == ["auto", "93", "-"]


def test_the_estimates_largest_error_keeps_its_sign():
    cells = [
        [{"round": 0, "estimate": None}, {"round": 1, "minutes": 60, "estimate": estimate, "conll_f1": 50}]
        for estimate in (52, 44)
    ]
    assert estimate_table([Curves("auto", "auto", "splits", cells)])[1:] == [["auto", "60", "48.0", "50.0", "-6.0"]]


def test_a_variant_may_change_the_optimiser(cli, tmp_path):
    variant = "+variants.quick={strategy:random,optimiser:{learning_rate:0.5}}"
    cli("simulate", *SMALL, "seeds=[0]", "full=false", "strategies=[random,quick]", variant, "output_dir=study")
    scores = {
        name: [row["pair_f1"] for row in curves(tmp_path) if row["strategy"] == name] for name in ("random", "quick")
    }
    assert scores["random"] != scores["quick"] and len(scores["random"]) == len(scores["quick"])


def test_a_hard_fold_moves_no_mean_and_widens_no_band():
    def cells(gain):
        return [[{"answers": 0, "f1": level}, {"answers": 9, "f1": level + gain}] for level in (30, 50, 70)]

    for centred, gain in zip(without_shared_levels([cells(2), cells(6)], "f1"), (2, 6), strict=True):
        mean = mean_curve(centred, "answers", "f1")
        assert mean.scores == pytest.approx([50, 50 + gain]) and mean.margins == pytest.approx([0, 0])


def test_the_raw_text_study_runs_on_ones_own_files_without_dev(cli):
    for split in ("train", "test"):
        write_documents(getattr(SAMPLE, split)[:5], f"{split}.jsonl")
    options = [
        "data=files",
        "data.train=train.jsonl",
        "data.test=test.jsonl",
        "init_from=en-fast",
        "seeds=[0]",
        "epochs=1",
    ]
    quick = ["active.budget_minutes=4", "active.round_minutes=2", "active.steps_per_round=2", "output_dir=study"]
    outcome = cli("simulate", "experiment=study_raw_text", *options, *quick)
    assert outcome.status == 0 and "held out" not in outcome.err
    with open("study/curves.csv") as file:
        rows = {(row["strategy"], row["split"]) for row in csv.DictReader(file)}
    assert rows == {(name, "test") for name in ("auto", "random_document", "by_hand")}


def study_settings(*options):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return split_settings(to_plain(compose("simulate", list(options))))


@pytest.mark.parametrize("experiment", sorted(path.stem for path in (CONF / "experiment").glob("study_*")))
def test_every_shipped_study_plans_a_cell_for_each_of_its_strategies(experiment):
    study, values = study_settings(f"experiment={experiment}", "init_from=en")
    assert {cell.name for cell in plan(study, values)} - {"full"} == set(study.strategies)


def test_a_study_with_the_pages_settings_may_leave_auto_out():
    def strategies(*options):
        return study_settings(*options, "strategies=[by_hand]")[0].strategies

    assert strategies("experiment=study_raw_text") == strategies("active=page") == ("by_hand",)
    for ignored in (["active=auto"], ["active=page", "active.strategy=entropy"]):
        with pytest.raises(ConfigError, match=r"does not use active\.strategy"):
            strategies(*ignored)
