import csv
import json
import shutil
from dataclasses import replace

import pytest
import torch

from corefnet import Document, Resolver
from corefnet.active.settings import ActiveSettings
from corefnet.cli.main import main
from corefnet.corpus import write_documents
from corefnet.locations import CONF
from corefnet.model.saving import load_model
from corefnet.simulation.annotator import simulated_session
from corefnet.training.module import CorefModule
from tests.helpers import QUICK, SAMPLE, story

ONE_EPOCH = (*QUICK, "epochs=1", "output_dir=run")
OWN_FILES = ("data=files", "embeddings=corpus", *ONE_EPOCH)


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A finished run whose vector file is gone."""
    folder = tmp_path_factory.mktemp("run")
    vectors = folder / "vectors.txt"
    vectors.write_text("she 1 0 0\nhe 0 1 0\nzeppelin 0 0 1\n")
    assert (
        main(["train", *QUICK, "epochs=4", "embeddings=file", f"embeddings.path={vectors}", f"output_dir={folder}"])
        == 0
    )
    vectors.unlink()
    write_documents(SAMPLE.test, folder / "test.conll")
    return folder


def test_a_run_writes_its_folder(run):
    assert {"model", "last.ckpt", "metrics.json", "threshold.png", "matrix.png", "pca.png"} <= {
        path.name for path in run.iterdir()
    }
    assert (metrics(run)["singletons"], metrics(run)["mentions"]) == ("drop", "gold")


def test_the_best_epoch_on_dev_is_the_one_saved(run):
    with (run / "logs/version_0/metrics.csv").open() as file:
        logged = [float(row["dev/conll_f1"]) for row in csv.DictReader(file)]
    assert len(logged) == 4 and metrics(run)["dev"]["conll_f1"] == pytest.approx(max(logged))


@pytest.mark.parametrize("name", ["model", "last.ckpt", "."])
def test_evaluate_repeats_the_runs_test_score(run, cli, name):
    outcome = cli(
        "evaluate", run / "test.conll", "--model", run / name, "--gold-mentions", "--singletons", "drop", "--json"
    )
    scores, expected = json.loads(outcome.out), metrics(run)["test"]
    assert scores.keys() == expected.keys() and scores["conll_f1"] > 0
    assert all(scores[metric] == pytest.approx(expected[metric], abs=1e-4) for metric in scores)


def test_resolve_then_score_equals_evaluate(run, cli):
    assert cli("resolve", run / "test.conll", "--model", run, "--gold-mentions", "--output", "out.conll").status == 0
    scores = json.loads(cli("score", run / "test.conll", "out.conll", "--singletons", "drop", "--json").out)
    assert scores["conll_f1"] == pytest.approx(metrics(run)["test"]["conll_f1"], abs=1e-4)


def test_lightning_loads_the_checkpoint_weights_only(run):
    module = CorefModule.load_from_checkpoint(run / "last.ckpt", weights_only=True, map_location="cpu")
    torch.testing.assert_close(module.kept_model().state_dict(), load_model(run / "model").state_dict())
    assert module.model.schemes[0].calibrations


def test_a_word_that_training_never_saw_keeps_its_vector(run):
    embedder = Resolver.load(run / "last.ckpt", "cpu").model.embedder
    assert embedder(embedder.prepare(Document.from_sentences("d", [["Zeppelin"]]))).vectors.tolist() == [[0, 0, 1]]


def test_raw_text_needs_a_mention_detector(run, cli, tmp_path):
    (tmp_path / "a.txt").write_text("Mara left.")
    outcome = cli("resolve", "a.txt", "--model", run)
    assert outcome.status == 1 and "no mention detector" in outcome.err


def test_a_folder_is_never_overwritten_unasked(run, cli, tmp_path):
    shutil.copytree(run, tmp_path / "run")
    assert "holds another run" in cli("train", *ONE_EPOCH).err
    assert "was started with" in cli("train", *ONE_EPOCH, "resume=true").err
    assert metrics(tmp_path / "run") == metrics(run)
    assert cli("train", *ONE_EPOCH, "overwrite=true").status == 0
    assert metrics(tmp_path / "run") != metrics(run) and (tmp_path / "run/test.conll").exists()


def test_an_active_run_writes_its_curve_and_says_where_the_model_is(cli, tmp_path):
    outcome = cli(
        "train",
        *QUICK,
        "active=inertial",
        "active.budget=60",
        "active.seed_steps=5",
        "active.steps_per_round=3",
        "seed=3",
    )
    assert "CoNLL F1" in outcome.out and (tmp_path / outcome.out.split()[-1] / "model.json").is_file()
    (curve,) = tmp_path.rglob("curve.csv")
    header, *rows = (line.split(",") for line in curve.read_text().splitlines())
    assert (
        header == "strategy fold seed round split answers documents document_changes minutes pair_f1 conll_f1".split()
    )
    assert [row[:6] for row in rows[1::2]] == [
        ["inertial", "0", "3", str(round), "test", answers] for round, answers in enumerate(["0", "50", "60"])
    ]
    assert (
        float(rows[-1][-1]) == pytest.approx(metrics(curve.parent)["test"]["conll_f1"], abs=1e-3)
        and curve.with_suffix(".png").is_file()
    )


def test_own_files_hold_out_a_fifth_and_keep_singletons(cli, tmp_path):
    odd = [Document.from_sentences(f"odd{size}", [["Hi"]], [[(0, 1)]][:size]) for size in (0, 1)]
    write_documents([*SAMPLE.train[:8], *odd, story().unlabelled()], tmp_path / "Zoë's notes (1)" / "a.jsonl")
    outcome = cli("train", *OWN_FILES, "data.train=Zoë's notes (1)/*.jsonl")
    assert (
        "2 of 10 labelled documents are held out" in outcome.err
        and "1 document(s) of data.train left out" in outcome.err
    )
    assert (metrics(tmp_path / "run")["singletons"], metrics(tmp_path / "run")["test"]) == ("keep", None)


def test_partial_labels_train_from_files(cli, tmp_path):
    write_documents(simulated_session(SAMPLE.train, ActiveSettings(), 0)[0].pool.labelled(), tmp_path / "answers.jsonl")
    write_documents(SAMPLE.dev, tmp_path / "dev.conllu")
    assert cli("train", *OWN_FILES, "model=ranking", "data.train=answers.jsonl", "data.dev=dev.conllu").status == 0
    assert metrics(tmp_path / "run")["also"][0]["dev"]["conll_f1"] > 0


def test_a_document_cannot_be_in_two_splits(cli, tmp_path):
    write_documents(SAMPLE.dev, tmp_path / "a.conll")
    assert "in both data.train and data.test" in cli("train", *OWN_FILES, "data.train=a.conll", "data.test=a.conll").err


@pytest.fixture
def release(tmp_path):
    """An invented folder in the layout of the CoNLL-2012 release."""
    folders = {
        "v4/data/train": SAMPLE.train,
        "v4/data/development": SAMPLE.dev,
        "v4/data/test": SAMPLE.test,
        "v9/data/test": SAMPLE.test,
    }
    for folder, documents in folders.items():
        for document in documents[:3]:
            tagged = replace(document, id=f"nw/x/00/{document.id}", tags=("NN",) * len(document.tokens))
            for language, kind in (("english", "gold"), ("english", "auto"), ("chinese", "gold")):
                name = f"{folder}/data/{language}/annotations/{tagged.id}.{folder[:2]}_{kind}_conll"
                write_documents([tagged], tmp_path / "conll-2012" / name)
    return "data.root=conll-2012"


def test_the_papers_own_experiment_runs_on_a_release(cli, tmp_path, release):
    assert cli("train", "experiment=matrix_ontonotes", release, "embeddings=corpus", *ONE_EPOCH).status == 0
    assert metrics(tmp_path / "run")["singletons"] == "drop" and load_model(tmp_path / "run").settings.tags == ("NN",)


def test_the_tuned_encoder_experiment_runs_with_a_small_one(cli, tmp_path, release, tiny_encoder):
    options = (f"embeddings.name={tiny_encoder}", "trainer.precision=32-true")
    assert cli("train", "experiment=ranking_ontonotes_large", release, *options, *ONE_EPOCH).status == 0
    assert load_model(tmp_path / "run/last.ckpt").embedder.pretrained_parameters()


def test_the_matrix_model_with_a_detector_and_a_cached_encoder(cli, tmp_path, tiny_encoder):
    options = (
        "embeddings=transformer",
        f"embeddings.name={tiny_encoder}",
        "embeddings.cache=features",
        "model.mentions=predicted",
    )
    assert cli("train", *options, *ONE_EPOCH).status == 0
    assert len(list((tmp_path / "features").iterdir())) == 40
    assert Resolver.load(tmp_path / "run").resolve("Mara left. She ran.").is_annotated
    assert len(list((tmp_path / "features").iterdir())) == 40


def test_init_from_continues_a_released_model_on_own_files(cli, tmp_path):
    write_documents(SAMPLE.train[:10], tmp_path / "own.jsonl")
    options = (
        "data=files",
        "data.train=own.jsonl",
        "data.singletons=drop",
        "init_from=en-fast",
        "epochs=1",
        "output_dir=run",
    )
    assert cli("train", *options, "trainer.accelerator=cpu").status == 0
    assert metrics(tmp_path / "run")["mentions"] == "predicted" and metrics(tmp_path / "run")["dev"]["conll_f1"] > 50
    assert not torch.equal(load_model(tmp_path / "run").fine.weight, load_model("en-fast").fine.weight)


def test_a_trained_model_needs_no_seed(cli, tmp_path):
    options = (
        "active=uncertainty",
        "active.seed_pairs=0",
        "active.mentions=predicted",
        "active.rounds=1",
        "active.steps_per_round=2",
    )
    assert cli("train", "init_from=en-fast", *options, "output_dir=run").status == 0
    assert [line.split(",")[5] for line in (tmp_path / "run/curve.csv").read_text().splitlines()[1:]] == [
        "0",
        "0",
        "50",
        "50",
    ]


def test_long_documents_train_in_pieces_and_are_scored_whole(cli, tmp_path):
    sentences = [story().words(span) for span in story().sentences] * 460
    clusters = [[(start, start + 1) for start in range(0, 9 * 460, 90)], [(2, 4), (7, 8)]]
    for name in ("train", "dev"):
        write_documents([Document.from_sentences(name, sentences, clusters)], tmp_path / f"{name}.jsonl")
    active = ("active=uncertainty", "active.rounds=1", "active.seed_steps=2", "active.steps_per_round=2")
    assert (
        "1 document(s) of more than 4000 tokens"
        in cli("train", *OWN_FILES, "data.train=train.jsonl", "data.dev=dev.jsonl", *active).err
    )
    scores = json.loads(cli("evaluate", "dev.jsonl", "--model", "run", "--gold-mentions", "--json").out)
    assert scores["conll_f1"] == pytest.approx(metrics(tmp_path / "run")["dev"]["conll_f1"], abs=1e-4)


def test_a_users_own_config_file_is_left_alone(cli, tmp_path):
    (tmp_path / "config.yaml").write_text("mine: 1")
    for extra in ("resume=false", "resume=true"):
        assert "config.yaml" in cli("train", *QUICK, "output_dir=.", extra).err
    assert (tmp_path / "config.yaml").read_text() == "mine: 1"


def test_resuming_notices_changed_documents(cli, tmp_path):
    for documents in (SAMPLE.train[:5], SAMPLE.train[1:6]):
        write_documents(documents, tmp_path / "own.jsonl")
        outcome = cli("train", *OWN_FILES, "data.train=own.jsonl", "resume=true")
    assert outcome.status == 1 and "documents_digest" in outcome.err


def test_a_finished_active_run_can_be_given_more_budget(cli, tmp_path):
    command = ("train", *QUICK, "active=uncertainty", "active.seed_steps=3", "active.steps_per_round=3", "resume=true")
    for budget, folder in ((50, "extended"), (150, "extended"), (150, "whole")):
        assert cli(*command, f"active.budget={budget}", f"output_dir={folder}").status == 0
    assert (tmp_path / "extended/curve.csv").read_text() == (tmp_path / "whole/curve.csv").read_text()


def test_init_from_takes_the_options_that_can_change(cli, tmp_path, tiny_encoder):
    cli("train", "model=ranking", "embeddings=transformer", f"embeddings.name={tiny_encoder}", *ONE_EPOCH)
    assert (
        cli("train", "init_from=run", "embeddings.tune=lora", "model.dropout=0.4", "epochs=1", "output_dir=next").status
        == 0
    )
    model = load_model(tmp_path / "next")
    assert (model.settings.hidden_size, model.settings.dropout, model.embedder.settings.tune) == (16, 0.4, "lora")


def test_a_loss_that_is_not_finite_stops_the_run(cli):
    outcome = cli("train", *ONE_EPOCH, "optimiser.learning_rate=1e38")
    assert outcome.status == 1 and "finite" in outcome.err


@pytest.mark.parametrize("experiment", [path.stem for path in (CONF / "experiment").iterdir()])
def test_every_experiment_composes(cli, experiment):
    command = "simulate" if experiment.startswith("study_") else "train"
    assert "kind:" in cli(command, f"experiment={experiment}", "--cfg", "job").out


@pytest.mark.parametrize(("corpus", "kind"), [("sample", "corpus"), ("litbank", "glove"), ("files", "glove")])
def test_default_vectors_follow_the_corpus(cli, corpus, kind):
    assert f"kind: {kind}" in cli("train", f"data={corpus}", "--cfg", "job").out


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("active=uncertanty", 'Did you mean "uncertainty"? Choose from: auto, average_uncertainty'),
        ("active.strategy=nope", "Choose from: random, uncertainty, inertial"),
        ("data=litbnk", "litbank, ontogum"),
        ("modle=matrix", 'Did you mean "model"'),
        ("model.hiden_size=3", 'Did you mean "model.hidden_size"'),
        ("+model.typo=1", "model.dropout"),
        ("+trainer.typo=1", "trainer.max_epochs"),
        ("model.decoding=best", "'components' or 'average_linkage'"),
        ("active.round_size=0", "active.round_size=0 is not valid"),
        ("trainer.max_epochs=0", "would train nothing"),
        ("trainer.accelerator=quantum", "trainer options"),
        ("embeddings=file", "embeddings.path=VALUE"),
        ("data=files", "data.train=PATH"),
        ("data=ontonotes", "data.root=DIR"),
        ("data=ontonotes data.root=.", "no english *_gold_conll"),
        ("data.train=x.conll", "Add data=files"),
        ("model=svm", "corefnet simulate"),
        ("init_from=en-fast model.hidden_size=8", "model.hidden_size=256"),
        ("init_from=en-fast embeddings=glove", "keeps its own embedder"),
        ("resume=true", "output_dir=DIR"),
        ("active=random active.seed_pairs=0", "the seed is empty"),
        ("active=random active.mentions=predicted", "needs a mention detector"),
        ("seed", "KEY=VALUE"),
    ],
)
def test_mistakes_get_one_message(cli, overrides, message):
    outcome = cli("train", *overrides.split())
    assert (
        outcome.status == 1
        and outcome.err.startswith("error: ")
        and message in outcome.err
        and outcome.err.count("\n") == 1
    )


def test_accented_paths_in_a_list_and_a_sweep(cli):
    for name, documents in (("a.jsonl", SAMPLE.train[:3]), ("données (1).jsonl", SAMPLE.train[3:6])):
        write_documents(documents, name)
    options = (*QUICK, "epochs=1", "data=files", "embeddings=corpus")
    assert cli("train", *options, "data.train=[a.jsonl, données (1).jsonl]").status == 0
    assert cli("train", "-m", *options, "data.train=a.jsonl,données (1).jsonl").out.count("The model is in") == 2
    assert "Leave out --multirun" in cli("train", "--multirun", "--cfg", "job").err
    assert "bf16-true is not supported" in cli("train", "trainer.precision=bf16-true").err


def test_the_pull_keeps_a_continued_model_near_its_start_and_keeps_its_threshold(cli):
    def continued(*options):
        quick = ("epochs=1", "trainer.enable_progress_bar=false", "output_dir=run", "overwrite=true")
        assert cli("train", "init_from=en-fast", *quick, *options).status == 0
        return load_model("run")

    def threshold(model):
        return model.schemes[model.default_scheme].calibrations["predicted"].threshold

    start, held, free = load_model("en-fast"), continued(), continued("optimiser.pull=0")
    assert 0 < (held.roles.weight - start.roles.weight).norm() < 0.8 * (free.roles.weight - start.roles.weight).norm()
    assert threshold(held) == threshold(start) != threshold(free)


def test_features_of_another_precision_are_cached_apart(cli, tmp_path, tiny_encoder):
    options = ("model=ranking", "embeddings=transformer", f"embeddings.name={tiny_encoder}", "embeddings.cache=kept")
    counts = []
    for precision in ("null", "float32", "int8"):
        assert cli("train", *options, "epochs=1", f"embeddings.precision={precision}").status == 0
        counts.append(len(list((tmp_path / "kept").iterdir())))
    assert counts == [40, 40, 80]
    assert cli("train", *options, "epochs=1", "output_dir=first").status == 0
    assert cli("train", "init_from=first", "epochs=1", "embeddings.precision=int8").status == 0
    assert "bfloat16" in cli("train", *options, "embeddings.precision=half").err
    assert "frozen" in cli("train", *options, "embeddings.precision=int8", "embeddings.tune=lora").err
