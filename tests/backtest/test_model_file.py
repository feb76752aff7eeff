import hashlib
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import creditml
from creditml import CreditmlError
from creditml.backtest import model_file
from creditml.backtest.model_file import FORMAT_VERSION, pack_model, read_model
from creditml.features.encoder import Style, fit_encoder
from creditml.models.kinds import KINDS
from creditml.models.scorecard.estimator import KIND, Scorecard
from tests.jobs import small_book


@pytest.fixture(params=["logistic", "boosting", "bureau"])
def path(request, tmp_path):
    path = tmp_path / "model.cml"
    path.write_bytes(pack_model(small_book.result().pipelines[request.param]))
    return path


def unpack(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def as_npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def test_a_loaded_model_packs_to_the_same_bytes(path):
    pipeline, model_id = read_model(path)
    assert pack_model(pipeline) == path.read_bytes()
    assert model_id == hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def test_the_file_is_json_and_plain_arrays(path):
    files = unpack(path.read_bytes())
    assert json.loads(files.pop("manifest.json"))["format_version"] == FORMAT_VERSION
    assert files
    for content in files.values():
        assert np.load(io.BytesIO(content), allow_pickle=False).dtype.kind != "O"


def test_a_rare_category_does_not_travel():
    book = small_book.loans()
    book = book.with_columns(book["home"].scatter([5, 6], "Ms Rare's houseboat"))
    for pipeline in list(creditml.run(small_book.scenario(), book).pipelines.values())[:2]:
        manifest = unpack(pack_model(pipeline))["manifest.json"]
        assert b"mortgage" in manifest and b"houseboat" not in manifest


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format_version": FORMAT_VERSION + 1, "steps": None}, "format version .* Upgrade"),
        ({"kind": "oracle"}, "no kind 'oracle'. Upgrade"),
        ({"estimator": {}}, "is damaged"),
        ({"steps": None}, "is damaged"),
        ({"terms": [[0, 99]]}, "products do not match"),
        ({"terms": [[0, 0]]}, "do not match its estimator"),
        ({"steps": []}, "is damaged|cannot be loaded"),
        ({"schema": {"features": {}, "derive": {}, "operands": {}}}, "cannot be loaded"),
    ],
)
def test_a_manifest_that_cannot_be_used_is_refused(path, change, said):
    files = unpack(path.read_bytes())
    manifest = json.loads(files["manifest.json"]) | change
    repack(path, files | {"manifest.json": json.dumps(manifest)})
    with pytest.raises(CreditmlError, match=said):
        read_model(path)


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_cut_file_is_refused(path, share):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(CreditmlError, match=r"model\.cml is damaged"):
        read_model(path)


def test_a_flipped_bit_is_refused_or_harmless(path):
    content, refused = path.read_bytes(), 0
    for place in np.linspace(0, len(content) - 1, 60, dtype=int):
        damaged = bytearray(content)
        damaged[place] ^= 4
        path.write_bytes(damaged)
        try:
            assert pack_model(read_model(path)[0]) == content
        except CreditmlError:
            refused += 1
    assert refused > 30


def test_a_missing_or_pickled_array_is_refused(path):
    files = unpack(path.read_bytes())
    for name in files:
        for swap in ({}, {name: as_npy(np.array([{}]))}):
            repack(path, {other: files[other] for other in files if other != name} | swap)
            with pytest.raises(CreditmlError, match="is damaged"):
                read_model(path)


def test_a_file_past_the_size_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_file, "_MOST_BYTES", 100)
    with pytest.raises(CreditmlError, match="limit of 100 bytes"):
        read_model(path)


def test_settings_other_than_the_defaults_survive(tmp_path):
    models = [
        {"kind": "logistic", "l1": 0.001, "transform": "woe", "calibration": "isotonic"},
        {"kind": "boosting", "n_estimators": 9, "transform": "rank", "calibration": "platt"},
    ]
    result = creditml.run(small_book.scenario(models=models), small_book.loans())
    result.save(tmp_path)
    for name, pipeline in result.pipelines.items():
        loaded = creditml.load_model(tmp_path / "models" / f"{name}.cml")
        fitted = type(loaded)(pipeline, loaded.model_id)
        first, second = (
            one.score(small_book.loans()).select("pd", "z") for one in (loaded, fitted)
        )
        assert first.equals(second) and first.select(pl.col("pd").std()).item() > 0


@pytest.mark.parametrize(
    "style",
    [
        Style("none", False, True, bins=True),
        Style("woe", False, True),
        Style("none", False, True, categories="one_hot", interactions=[["purpose", "rate"]]),
        Style("standard", False, True, degree=2, components=0.9),
    ],
)
def test_every_transform_survives(style, tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "scorecard", KIND)
    pipeline, book = small_book.result().pipelines["logistic"], small_book.loans()
    schema, rows, bad = pipeline.schema, np.arange(len(book)), book["status"] == "Charged off"
    table = schema.with_derived(book.with_columns(book["income"].scatter(range(40), -9)))
    columns = {name: schema.column(table[name], rows) for name in schema.features}
    style = style._replace(special=[-9], ordered={"home": columns["home"].labels})
    encoder = fit_encoder(style, columns, rows, bad.to_numpy() * 1.0, np.ones(len(rows)), None)
    estimator = Scorecard(**encoder.layout()).fit(encoder.transform(columns, rows), bad)
    changes = {"encoder": encoder, "estimator": estimator, "baseline": None}
    pipeline = replace(pipeline, kind="scorecard", **changes)
    (path := tmp_path / "model.cml").write_bytes(pack_model(pipeline))
    loaded, expected = read_model(path)[0], pipeline.predict(columns, rows)
    assert expected.std() > 0 and pack_model(loaded) == path.read_bytes()
    np.testing.assert_array_equal(loaded.predict(columns, rows), expected)
