import csv
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import KernelPCA
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline

import gramian as gr
from gramian._runtime import job


def default_kernel():
    return gr.Bhattacharyya(n=(1, 6), normalize=True)


def column(rows, key):
    return [row[key] for row in rows]


def margins(scores):
    ranked = np.sort(scores, axis=1)
    return ranked[:, -1] - ranked[:, -2]


def predictions(gramian, line):
    gramian(f"evaluate {line} --predictions p.csv")
    rows = list(csv.DictReader(Path("p.csv").read_text("utf-8").splitlines()))
    return column(rows, "predicted"), np.array(column(rows, "margin"), float)


def test_nearest(gramian):
    Path("words.txt").write_text("receive\nrecipe\nbelieve\n")
    rows = gramian("nearest words.txt - -m spectrum -n 2 -k 9", stdin="receiver\n").rows
    assert column(rows, "neighbour") == ["receive", "recipe", "believe"]
    assert float(rows[0]["similarity"]) == pytest.approx(6 / (6 * 7) ** 0.5)
    assert column(gramian("nearest words.txt -m hellinger").rows[:2], "neighbour") == [
        "recipe",
        "receive",
    ]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("-C 4", {"loss": "hinge", "alpha": 0.125}),
        ("--alpha 0.1,9 --idf", {"loss": "squared", "alpha": [0.1, 9], "idf": True}),
        ("--nystroem 14 --seed 3", {"n_components": 14, "random_state": 3}),
        ("-m presence -n 2", {"measure": gr.Presence(n=2, normalize=True)}),
    ],
)
def test_the_commands_give_what_python_does(gramian, sentences, flags, options):
    (texts, labels), (new, _) = sentences("a.tsv", 30, noise=0.3), sentences("b.tsv", 9, seed=1)
    model = gr.Classifier(**options).fit(texts, labels)
    rows = gramian(f"classify a.tsv b.tsv {flags}").rows
    found = np.array(column(rows, "margin"), float)
    assert_allclose(found, margins(model.decision_function(new)), atol=1e-6)
    gramian(f"train a.tsv -o model {flags}" + " --with-strings" * ("nystroem" in flags))
    for table in rows, gramian("predict model b.tsv").rows:
        assert column(table, "label") == list(model.predict(new))
        found = np.array(column(table, "probability"), float)
        assert_allclose(found, model.predict_proba(new).max(axis=1), atol=1e-6)


def test_predict(gramian, sentences):
    sentences("a.tsv", 30)
    gramian("train a.tsv -o model --lowercase")
    line = "predict model --top 2 --min-probability 0.6 --explain --probabilities --scores"
    sure, unsure, foreign = gramian(line, stdin="DER HAUS WÜRDE DORT\ne\n这是中文\n").rows
    assert (sure["label"], sure["probability"], sure["note"]) == ("de", sure["p(de)"], "")
    assert float(sure["score(de)"]) > float(sure[f"score({sure['label_2']})"])
    assert sure["evidence"].startswith("[")
    assert (unsure["label"], "less probable than 0.6" in unsure["note"]) == ("", True)
    assert (foreign["label"], foreign["probability"]) == ("", "")
    assert "nothing in common" in foreign["note"]
    assert "not a gramian model" in gramian("predict a.tsv -", stdin="x", fails=True).err


def test_predict_takes_more_than_a_batch(gramian, sentences):
    sentences("a.tsv", 30)
    assert "Pruning takes the accuracy" in gramian("train a.tsv -o model --max-size 9kB").err
    rows = gramian("predict model", stdin="der haus\nthe house\n" * 12_500).rows
    assert column(rows, "label") == ["de", "en"] * 12_500


@pytest.mark.parametrize("options", ["", "-m ziv-merhav", "-k 2"])
def test_a_text_with_nothing_in_common_gets_no_label(gramian, sentences, options):
    sentences("a.tsv", 30)
    (row,) = gramian(f"classify a.tsv - {options}", stdin="这是一个中文句子").rows
    assert (row["label"], row["note"]) == ("", "nothing in common with the training texts")


def test_numbers_with_many_values_are_a_regression(gramian):
    rows = [f"{n % 37 + 0.5},{'ab' * (n % 37)} {'cd' * (40 - n % 37)}\n" for n in range(80)]
    Path("a.csv").write_text("label,text\n" + "".join(rows))
    result = gramian("evaluate a.csv --json")
    assert "this is a regression" in result.err
    assert json.loads(result.out)["r2"] > 0.95
    assert "accuracy" in gramian("evaluate a.csv --no-regression --folds 2 --alpha 1").out
    gramian("train a.csv -o model")
    for line in "predict model -", "classify a.csv -":
        (row,) = gramian(line, stdin=rows[20].split(",")[1]).rows
        assert float(row["value"]) == pytest.approx(20.5, abs=1)
    Path("a.csv").write_text("label,text\nn/a,odd\n" + "".join(rows))
    assert "'n/a', but a regression needs" in gramian("train a.csv -o model", fails=True).err


def test_several_labels_a_text(gramian, sentences):
    texts, labels = sentences("a.tsv", 60)
    rows = (f"{labels[i]}|{labels[i // 3]}\t{texts[i]} {texts[i // 3]}\n" for i in range(60))
    Path("a.tsv").write_text("label\ttext\n" + "".join(rows), "utf-8")
    report = json.loads(gramian("evaluate a.tsv --multi-label | --json --plot r.png").out)
    assert (list(report["labels"]), report["micro_f1"] > 0.9) == (["de", "en", "it"], True)
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")
    gramian("train a.tsv --multi-label | -o model")
    assert gramian("predict model", stdin=f"{texts[0]} {texts[1]}").rows[0]["labels"] == "de;en"


def test_lists_of_labels_in_a_file_are_several_labels(gramian, sentences):
    texts, labels = sentences("a.tsv", 30)
    rows = (
        {"text": f"{texts[i]} {texts[i // 3]}", "label": [labels[i], labels[i // 3]]}
        for i in range(30)
    )
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (row,) = gramian("classify a.jsonl -", stdin=f"{texts[0]} {texts[1]}").rows
    assert row["labels"] == "de;en"


def uneven(name, count, seed, signal):
    """One text in six is rare, and each of its words is then its own with chance `signal`."""
    rng = np.random.default_rng(seed)
    labels = ["rare" if i % 6 == 0 else "usual" for i in range(count)]
    own = (rng.random((count, 8)) < signal) & (np.array(labels) == "rare")[:, None]
    words = rng.integers(100, size=(count, 8)) + 100 * own
    rows = (f"{x}\tw{' w'.join(map(str, row))}\n" for x, row in zip(labels, words, strict=True))
    Path(name).write_text("".join(rows))


@pytest.mark.parametrize("held_out", ["b.tsv", "--leave-one-out"])
def test_among_many_texts_a_rare_label_is_helped_only_where_that_pays(gramian, held_out):
    def accuracy(signal):
        uneven("a.tsv", 600, 0, signal)
        uneven("b.tsv", 600, 1, signal)
        line = f"evaluate a.tsv {held_out} --unit word -n 1 --alpha 30 --json"
        return json.loads(gramian(line).out)["accuracy"]

    # At this penalty plain ridge always says "usual", and halfway thresholds toss a coin on noise.
    assert accuracy(signal=0.5) > 0.95
    assert accuracy(signal=0) > 0.8


def test_a_penalty_lost_in_rounding_is_named(gramian, sentences):
    sentences("a.tsv", 60)
    assert (
        "--alpha 1e-30" in gramian("evaluate a.tsv -m spectrum -n 1 --alpha 1e-30", fails=True).err
    )


@pytest.mark.parametrize(
    "options", ["", "--folds 3", "-C 1,10", "-k 3", "-k 1 --folds 4", "--nystroem 15"]
)
def test_held_out_labels_are_never_seen(gramian, sentences, options):
    sentences("clean.tsv", 45)
    sentences("random.tsv", 45, noise=1.0)
    accuracy = [
        json.loads(gramian(f"evaluate {name}.tsv --json {options}").out)["accuracy"]
        for name in ("clean", "random")
    ]
    assert accuracy[0] == 1
    assert accuracy[1] < 0.6


def test_samples_of_one_text_stay_on_one_side(gramian):
    rng = np.random.default_rng(0)
    rows = (f"{'ab'[i % 2]},{''.join(rng.choice(list('klmnop'), 20)) * 4}\n" for i in range(30))
    Path("a.csv").write_text("label,text\n" + "".join(rows))
    report = json.loads(gramian("evaluate a.csv --samples 20 --folds 3 --json").out)
    assert (report["total"], report["accuracy"] < 0.8) == (120, True)


def test_the_report(gramian, sentences):
    sentences("a.tsv", 30)
    _, truth = sentences("b.tsv", 30, seed=1, noise=0.5)
    predicted, _ = predictions(gramian, "a.tsv b.tsv")
    report = json.loads(gramian("evaluate a.tsv b.tsv --json").out)
    assert report["accuracy"] == np.mean(np.array(truth) == predicted) < 1
    assert report["confusion"] == confusion_matrix(truth, predicted).tolist()
    assert list(report["labels"]) == ["de", "en", "it"]
    assert f"accuracy  {report['accuracy']:.4f}" in gramian("evaluate a.tsv b.tsv").out
    assert json.loads(gramian("evaluate a.tsv --exclude it --json").out)["auc"] == 1


def test_a_search_computes_the_matrix_once(gramian, sentences, monkeypatch):
    sentences("a.tsv", 30)
    calls, index = [], gr.JensenShannon._index
    monkeypatch.setattr(gr.JensenShannon, "_index", lambda *a: calls.append(1) or index(*a))
    line = "evaluate a.tsv -m jensen-shannon --folds 3 -C 1e-9,10 --json"
    report = json.loads(gramian(line).out)
    assert (len(calls), report["accuracy"]) == (1, 1)


def test_in_a_tied_vote_the_nearest_wins(gramian):
    Path("a.csv").write_text("label,text\na,abcxxx\nz,abcdex\n")
    (row,) = gramian("classify a.csv - -k 2", stdin="abcdef").rows
    assert (row["label"], float(row["margin"])) == ("z", 0)


@pytest.mark.parametrize("options", ["", "-C 10", "--nystroem 30"])
def test_explanations_show_words_of_the_winning_label(gramian, sentences, options):
    sentences("a.tsv", 30)
    line = f"classify a.tsv - --explain --top 2 --unit word -n 1 {options}"
    (row,) = gramian(line, stdin="nacht unknown wasser").rows
    assert row["label"] == "de"
    assert set(row["evidence"].split()[::2]) == {"[nacht]x1", "[wasser]x1"}


def test_explanations_of_characters_show_whole_words_with_their_counts(gramian, sentences):
    sentences("a.tsv", 30)
    line = "classify a.tsv - --explain --top 2"
    (row,) = gramian(line, stdin="Wasser, zzz wasser nacht qqq wasser.").rows
    assert row["evidence"].split()[::2] == ["[wasser]x3", "[nacht]x1"]
    (row,) = gramian(line, stdin="nachtwasser").rows
    assert "]x" not in row["evidence"]


@pytest.mark.parametrize(("flag", "weight"), [("none", None), ("balanced", "balanced")])
def test_class_weight(gramian, flag, weight):
    uneven("a.tsv", 120, 0, 0.2)
    corpus = gr.read("a.tsv")
    gramian(f"train a.tsv -o model --class-weight {flag}")
    own, usual = (
        gr.Classifier(class_weight=w).fit(corpus.texts, corpus.labels).decision_function(["w1 w2"])
        for w in (weight, "auto")
    )
    assert gr.load("model").decision_function(["w1 w2"]) == own != usual


@pytest.mark.parametrize(
    ("flags", "attribute", "value"),
    [
        ("--learner svm", "loss_", "hinge"),
        ("--learner ridge", "loss", "squared"),
        ("--no-idf", "idf", False),
        ("--no-private", "private", False),
        ("--no-collapse-whitespace", "ignored_", ["case", "form"]),
        ("", "ignored_", ["case", "form", "white_space"]),
    ],
)
def test_flags_reach_the_model(gramian, sentences, flags, attribute, value):
    sentences("a.tsv", 12)
    gramian(f"train a.tsv -o model {flags}")
    assert getattr(gr.load("model"), attribute) == value


def test_the_vote_and_the_regression_can_be_asked_for(gramian):
    Path("a.tsv").write_text("1\tone cat\n1\tthe cats\n3\tmy dog\n3\ttwo dogs\n")
    report = json.loads(gramian("evaluate a.tsv --learner vote --json").out)
    assert (report["learner"], report["method"]) == ("nearest neighbour", "leave-one-out")
    assert 2 < float(gramian("classify a.tsv - --regression", stdin="dog").rows[0]["value"]) < 3.5


def test_jobs(gramian, monkeypatch):
    Path("a.tsv").write_text("a\tAAC\na\tAAG\nb\tCCT\nb\tCCG\n")
    gramian("train a.tsv -o model --unit dna-canonical -n 2")
    asked, count = [], job.thread_count
    monkeypatch.setattr(job, "thread_count", lambda n: asked.append(n) or count(n))
    for line in "predict model --explain", "positions model", "kmers model -k 2":
        asked.clear()
        gramian(f"{line} -j 3", stdin="AAC")
        assert set(asked) == {3}


def test_a_model_with_its_texts_is_saved_only_on_request(gramian, sentences, monkeypatch):
    sentences("a.tsv", 12)
    gramian("train a.tsv -o model -m jensen-shannon --with-strings")
    monkeypatch.setattr(gr.Classifier, "fit", None)
    assert (
        "pass --with-strings" in gramian("train a.tsv -o other -m jensen-shannon", fails=True).err
    )
    assert (Path("model").exists(), Path("other").exists()) == (True, False)


def test_a_column_of_groups(gramian):
    rng = np.random.default_rng(0)
    words = [["".join(rng.choice(list("abcdefgh"), 5)) for _ in range(30)] for _ in range(40)]
    rows = (
        f"{'xy'[book % 2]},{book},{' '.join(rng.choice(words[book], 8))}\n"
        for book in np.arange(40).repeat(6)
    )
    Path("a.csv").write_text("label,book,text\n" + "".join(rows))
    sureness = []
    for flags, honest in ("", False), ("--group book", True):
        report = json.loads(gramian(f"evaluate a.csv --folds 4 --json {flags}").out)
        assert (report["accuracy"] < 0.75) == honest
        gramian(f"train a.csv -o model {flags}")
        new = " ".join(words[0][:8])
        for line in "predict model -", f"classify a.csv - {flags}":
            sureness.append(float(gramian(line, stdin=new).rows[0]["probability"]))
    assert sureness[0] == sureness[1] > 0.9 > sureness[2] == sureness[3]


def test_test_texts_that_are_in_the_training_file_are_counted(gramian, sentences):
    texts, labels = sentences("a.tsv", 30)
    Path("b.tsv").write_text(f"{labels[0]}\t{texts[0].upper()}\nen\tthe water\nde\tdas haus\n")
    assert "1 of the test texts are also training texts" in gramian("evaluate a.tsv b.tsv").out


def test_a_folder_of_books_and_an_anonymous_one(gramian, sentences):
    texts, labels = sentences("a.tsv", 36)
    for i in range(9):
        path = Path("books", labels[i] if i < 8 else "unknown", f"{i}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(texts[i::9]), "utf-8")
    for new in ("books/unknown", "books/unknown/8.txt"):
        (row,) = gramian(f"classify books {new}").rows
        assert (row["name"], row["label"]) == ("8.txt", labels[8])
    assert len(gramian("nearest books books/unknown/8.txt --second-format lines").rows) == 4


def test_new_texts_need_not_have_the_label_column(gramian):
    Path("a.csv").write_text("who,said,where\nann,good morning,x\nbob,guten Morgen,y\n")
    Path("b.csv").write_text("where,said\nz,guten Tag\n")
    Path("c.txt").write_text("guten Tag, Anna\n")
    for new in ("b.csv", "c.txt", "-"):
        result = gramian(f"classify a.csv {new} --text said --label who", stdin="guten Tag")
        assert column(result.rows, "label") == ["bob"]


@pytest.mark.parametrize("options", ["", "--nystroem 12"])
def test_embed_places_new_texts_in_the_same_space(gramian, sentences, options):
    (texts, _), (new, _) = sentences("a.tsv", 12), sentences("b.tsv", 3, seed=1)
    pca = make_pipeline(default_kernel(), KernelPCA(3, kernel="precomputed"))
    expected = np.vstack([pca.fit_transform(texts), pca.transform(new)])
    rows = gramian(f"embed a.tsv b.tsv -d 3 --plot map.png {options}").rows
    found = np.array([[row[f"pc{i}"] for i in (1, 2, 3)] for row in rows], float)
    assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-7)
    assert column(rows, "set") == ["data"] * 12 + ["new"] * 3
    gramian(f"embed a.tsv b.tsv -d 3 -o vectors.npy {options}")
    assert_allclose(np.load("vectors.npy"), found)


def test_the_disputed_federalist_papers_are_madisons(gramian, data):
    papers = data / "federalist" / "texts.tar.xz"
    rows = gramian("classify --exclude joint", str(papers), str(papers / "disputed")).rows
    assert column(rows, "label") == ["Madison"] * 12
