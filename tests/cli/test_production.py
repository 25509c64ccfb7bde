"""`evaluate`, `audit`, and the flags of `fit` and `predict` for a model in use."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from noisy_texts import noisy_texts
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import f1_score

from boostseq import audit, load_model
from boostseq.cli import fit_progress
from boostseq.cli.main import main
from boostseq.errors import InputError

TEXTS, LABELS = noisy_texts(300)
NEW, NEW_LABELS = noisy_texts(100, seed=1)


def tagged(texts, labels):
    tags = [";".join(row.index[row == 1]) for _, row in labels.iterrows()]
    return pd.DataFrame({"id": [f"T{n}" for n in range(len(tags))], "body": texts, "topics": tags})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("production")
    tagged(TEXTS, LABELS).to_csv(folder / "train.csv", index=False)
    tagged(NEW, NEW_LABELS).to_csv(folder / "new.csv", index=False)
    assert not main(
        ["fit", f"{folder}/train.csv", "--tags", "topics", "-o", f"{folder}/m.boostseq"]
    )
    return folder


@pytest.fixture
def run(folder, monkeypatch, capfd):
    monkeypatch.chdir(folder)

    def run(command, status=0):
        capfd.readouterr()
        assert main(command.split()) == status, capfd.readouterr().err
        return capfd.readouterr()

    return run


def table_of(printed):
    return pd.read_csv(io.StringIO(printed.out))


def test_predict_gives_the_suggestions_confidence_and_aim_of_a_tagger(run):
    tagger = load_model("m.boostseq")
    best = table_of(run("predict --model m.boostseq --input new.csv --top 2"))
    assert best.pop("id").tolist() == [f"T{row}" for row in best["row"]]
    pd.testing.assert_frame_equal(best, tagger.suggest(NEW, top=2))
    for flag, aim in [
        ("--precision 0.97", (None, 0.97)),
        ("--measure macro_recall", ["macro_recall"]),
    ]:
        written = table_of(run(f"predict --model m.boostseq --input new.csv --confidence {flag}"))
        assert_array_equal(written[tagger.labels_], tagger.aim(*aim).predict(NEW))
        assert_allclose(written["confidence"], tagger.confidence(NEW))


def test_predict_says_that_the_words_are_new(run, folder):
    pd.DataFrame({"body": ["ganz andere Worte hier"] * 40}).to_csv("other.csv", index=False)
    assert (
        "100% of the words are unknown" in run("predict --model m.boostseq --input other.csv").err
    )
    assert not run("predict --model m.boostseq --input new.csv").err


def test_evaluate_finds_the_labels_in_any_form_and_keeps_a_users_page(run, folder):
    f1 = load_model("m.boostseq").score(NEW, NEW_LABELS)
    NEW_LABELS.assign(body=NEW).to_parquet("columns.parquet")
    tagged(NEW, NEW_LABELS).rename(columns={"topics": "t"}).to_json("t.json", orient="records")
    for source in ("new.csv", "columns.parquet", "t.json --tags t"):
        printed = run(f"evaluate --model m.boostseq --input {source}").out
        assert f"micro_f1 {f1:.3f}" in printed
        assert re.search(rf"^a .* {NEW_LABELS['a'].sum()}$", printed, re.MULTILINE)
    assert "Coverage against accuracy" in (folder / "m.html").read_text()
    (folder / "m.html").write_text("mine")
    assert "--force" in run("evaluate --model m.boostseq --input new.csv", 2).err
    assert (
        "Name the true labels" in run("evaluate --model m.boostseq --input t.json -o t.html", 2).err
    )


@pytest.mark.parametrize(
    ("written", "cause"),
    [("17;23", "the model knows none of them"), ("[1, 0, 1]", "3 columns without names")],
)
def test_evaluate_refuses_the_same_labels_as_python_does(run, folder, written, cause):
    pd.DataFrame({"body": NEW, "topics": written}).to_csv("codes.csv", index=False)
    assert cause in run("evaluate --model m.boostseq --input codes.csv -o codes.html", 2).err
    assert not (folder / "codes.html").exists()
    with pytest.raises(InputError, match=cause):
        load_model("m.boostseq").evaluate(NEW, [written] * len(NEW))


def test_evaluate_matches_vectors_with_the_models_labels_by_place(run):
    tagger = load_model("m.boostseq")
    vectors = NEW_LABELS[tagger.labels_].astype(int).to_numpy().tolist()
    pd.DataFrame({"body": NEW, "topics": vectors}).to_csv("vectors.csv", index=False)
    printed = run("evaluate --model m.boostseq --input vectors.csv -o vectors.html").out
    f1 = f1_score(vectors, tagger.predict(NEW), average="micro")
    assert f"micro_f1 {f1:.3f}" in printed


def test_evaluate_reads_libsvm(run):
    X = np.tile(np.eye(3), (10, 1))
    dump_svmlight_file(X, X.astype(int), "a.svm", multilabel=True)
    dump_svmlight_file(X[:2], X[:2].astype(int), "b.svm", multilabel=True)
    run("fit a.svm --method br --no-group-copies -o s.boostseq")
    assert "micro_f1 1.000" in run("evaluate --model s.boostseq --input b.svm").out


def test_audit_writes_the_doubts_with_their_rows(run):
    written = table_of(run("audit train.csv --tags topics --top 9"))
    assert written.pop("text").tolist() == [TEXTS[row] for row in written["row"]]
    assert written.pop("id").tolist() == [f"T{row}" for row in written["row"]]
    pd.testing.assert_frame_equal(written, audit(TEXTS, LABELS, top=9))
    assert "is an input file" in run("audit train.csv --tags topics -o train.csv", 2).err


def test_fit_shows_progress_what_can_be_automated_and_few_of_many_labels(run, monkeypatch):
    monkeypatch.setattr(fit_progress, "QUIET_SECONDS", 0)
    rows = tagged(TEXTS, LABELS)
    rows["topics"] += [f";rare{n % 70}" for n in range(300)]
    rows.to_csv("many.csv", index=False)
    command = "fit many.csv --tags topics --no-tune -o many.boostseq"
    printed = run(command)
    assert "Validating setting 1 of at most 1, in fold 5 of 5" in printed.err
    assert "never predicted" in printed.err
    assert "Can be automated with 95% entirely right: no rows." in printed.out
    assert len(printed.out.splitlines()) < 50
    assert run(f"{command} --all-labels").out.count("\nrare") == 70


def test_fit_masks_and_weighs_and_a_study_refuses_to(run):
    rows = LABELS.mask(np.eye(300, 6, dtype=bool)).assign(body=TEXTS, w=np.arange(300) % 3)
    rows.to_csv("partly.csv", index=False)
    flags = "partly.csv --first-labels 6 --unknown-labels mask --weight-column w"
    printed = run(f"fit {flags} --test partly.csv --no-tune -o p.boostseq")
    assert "unknown labels are masked: 6 of 1800" in printed.err
    assert load_model("p.boostseq").held_out_["rows"] == 200
    assert "cannot learn from partly known" in run(f"fit {flags} --method cc -o p.boostseq", 2).err
    assert "A study cannot mask" in run(f"compare {flags}", 2).err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model m.boostseq --top 2 --write tags", "cannot go with --write"),
        ("--model m.boostseq --precision 0", "precision must be"),
        ("--train train.csv --method br --confidence", "goes with --model"),
    ],
)
def test_a_wrong_flag_names_its_cause(run, flags, cause):
    assert cause in run(f"predict --input new.csv {flags}", 2).err


def test_fit_replaces_a_model_and_no_other_file(run, folder):
    (folder / "notes.txt").write_text("mine")
    command = "fit new.csv --tags topics --no-tune -o"
    assert "other than a model" in run(f"{command} notes.txt", 2).err
    assert (folder / "notes.txt").read_text() == "mine"
    (folder / "again").write_bytes((folder / "m.boostseq").read_bytes())
    run(f"{command} again")
    assert load_model("again").held_out_["rows"] == len(NEW)


def test_evaluate_cuts_tags_and_weighs_rows_as_the_fit_did(run):
    rows = tagged(TEXTS, LABELS).assign(w=1 + 9 * (np.arange(300) % 2))
    rows["topics"] = rows["topics"].str.replace(";", "+")
    rows[:200].to_csv("plus.csv", index=False)
    run("fit plus.csv --tags topics --tag-separator + --weight-column w --no-tune -o w.boostseq")
    for later, weights in [(rows[200:], rows["w"][200:]), (rows[200:].drop(columns="w"), None)]:
        later.to_csv("later.csv", index=False)
        predicted = load_model("w.boostseq").predict(TEXTS[200:])
        f1 = f1_score(LABELS[200:], predicted, average="micro", sample_weight=weights)
        assert f"micro_f1 {f1:.3f}" in run("evaluate --model w.boostseq --input later.csv").out
        assert load_model("w.boostseq").score(later, "topics") == pytest.approx(f1)


def test_audit_numbers_rows_as_the_file_does_when_some_are_dropped(run):
    LABELS.mask(np.eye(300, 6, dtype=bool)).assign(body=TEXTS).to_csv("gaps.csv", index=False)
    written = table_of(run("audit gaps.csv --first-labels 6 --unknown-labels drop --top 200"))
    assert written["text"].tolist() == [TEXTS[row] for row in written["row"]]
    assert written["row"].min() >= 6
