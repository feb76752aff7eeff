"""Every kind's file, damaged in many ways, is refused clearly or else is a model that works.

With NUMBA_BOUNDSCHECK=1 and an empty kernel cache, a read out of bounds fails these tests too.
"""

import copy
import io
import json
import os
import random
from contextlib import suppress

import numpy as np
import pytest

from creditml import CreditmlError
from creditml.backtest.model_file import pack_model, read_model
from creditml.jobs.show import describe_model
from creditml.scoring.contributions import contributions
from tests import books, every_kind
from tests.backtest.test_model_file import as_npy, repack, unpack

TRIALS = int(os.environ.get("CREDITML_FUZZ_TRIALS", 12))  # Of arrays, and of the manifest.
VALUES = [None, -1, 0, 2**40, 1e308, 0.5, True, "x", [], [[1]], {}]
BOOK = books.loans(40, seed=3)


def declaring(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(content := io.BytesIO(), header)
    return content.getvalue() + bytes(8)


def damaged_arrays(content, chance):
    array = np.load(io.BytesIO(content))
    reshaped = [array[:-1], array[:0], array[..., :-1], array[None], array.T, array.ravel()]
    reshaped += [np.concatenate([array, array]), array[::-1]]
    with np.errstate(all="ignore"):
        retyped = [array.astype(kind) for kind in ("f4", "f8", ">f8", "i8", "i4", "?", "U3")]
    changed = []
    for value in [np.nan, np.inf, -1, 1e30] if array.dtype.kind == "f" else [-1, 1, 7, 255, 2**40]:
        changed.append(array.copy())
        if array.size:
            changed[-1].flat[chance.randrange(array.size)] = value
    return [content[:-3], content[:20], *map(as_npy, reshaped + retyped + changed)]


def paths(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield (key,)
        yield from ((key, *rest) for rest in paths(node[key]))


def damages(files, chance):
    arrays = [name for name in files if name.endswith(".npy")]
    manifest = json.loads(files["manifest.json"])
    places = [path for path in paths(manifest) if "record" not in path[:-1]]
    for _ in range(TRIALS):
        name = chance.choice(arrays)
        yield name, {name: chance.choice(damaged_arrays(files[name], chance))}
        *way, last = chance.choice(places)
        node = changed = copy.deepcopy(manifest)
        for key in way:
            node = node[key]
        node[last] = chance.choice(VALUES)
        yield (*way, last, node[last]), {"manifest.json": json.dumps(changed)}


@pytest.mark.parametrize("name", every_kind.NAMES)
def test_damage_is_refused_or_leaves_a_working_model(name, tmp_path):
    sound, path, refused = every_kind.result().pipelines[name], tmp_path / "model.cml", 0
    files, (columns, rows) = unpack(pack_model(sound)), every_kind.columns_of(sound, BOOK)
    repack(path, files)
    np.testing.assert_array_equal(
        read_model(path)[0].predict(columns, rows), sound.predict(columns, rows)
    )
    for what, change in damages(files, random.Random(name)):
        print(what)
        repack(path, files | change)
        try:
            pipeline = read_model(path)[0]
        except CreditmlError as error:
            assert "model.cml" in str(error)
            refused += 1
            continue
        with np.errstate(all="ignore"), suppress(CreditmlError):
            assert describe_model(path)
            predictions = pipeline.predict(columns, rows)
            assert np.all((predictions >= 0) & (predictions <= 1))
            assert contributions(pipeline, columns, rows[:2]).values.shape[1] == 2
    assert refused > TRIALS / 4


@pytest.mark.parametrize("shape", [(2**40,), (2**62, 2**62), (-1,), (10**9, 0)])
def test_a_huge_declared_array_is_refused_unread(shape, tmp_path):
    files = unpack(pack_model(every_kind.result().pipelines["logistic"]))
    repack(tmp_path / "model.cml", files | {"arrays/0.npy": declaring(shape)})
    with pytest.raises(CreditmlError, match="does not fit its shape"):
        read_model(tmp_path / "model.cml")


@pytest.mark.parametrize("key", ["id", "derive", "operands", "formats", "costs", "reference"])
def test_a_misshapen_record_is_refused(key, tmp_path):
    pipeline = copy.deepcopy(every_kind.result().pipelines["logistic"])
    pipeline.record[key] = {"signal": [1]}
    (tmp_path / "model.cml").write_bytes(pack_model(pipeline))
    with pytest.raises(CreditmlError, match=r"record is not valid|is damaged"):
        read_model(tmp_path / "model.cml")


@pytest.mark.parametrize("field", range(5))
@pytest.mark.parametrize("index", [-1, 256])
def test_a_tree_index_out_of_range_is_refused(field, index, tmp_path):
    pipeline = copy.deepcopy(every_kind.result().pipelines["boosting"])
    pipeline.estimator.moves_[1, field] = index
    (tmp_path / "model.cml").write_bytes(pack_model(pipeline))
    with pytest.raises(CreditmlError, match="do not fit together"):
        read_model(tmp_path / "model.cml")
