"""A pipeline as a file: a zip of a versioned JSON manifest and .npy arrays. No pickle."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from creditml.backtest.pipeline import Cutoff, Members, Pipeline
from creditml.backtest.soundness import check_pipeline
from creditml.data.schema import Schema
from creditml.errors import CreditmlError
from creditml.features.categories import CategoryMap
from creditml.features.encoder import Encoder, Step
from creditml.features.numeric import NumericMap
from creditml.features.terms import Components
from creditml.models.calibration import Calibration
from creditml.models.kinds import KINDS
from creditml.version import __version__

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_MOST_BYTES = 2**30  # Unpacked.
_MOST_MANIFEST_BYTES = 2**26  # JSON takes many times its size once it is parsed.
_DTYPES = ("<f8", "<f4", "<i8", "|b1")
_ARRAY = "$array"  # Stands for an array in the manifest, and names its file.
_MAPPINGS: dict[str, Any] = {"numeric": NumericMap, "category": CategoryMap}
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, OSError, EOFError, LookupError, TypeError, ValueError,
    AttributeError, MemoryError, RuntimeError, ArithmeticError, SyntaxError, TokenError,
)  # fmt: skip


def pack_model(pipeline: Pipeline) -> bytes:
    """The file's content, which is the same for the same pipeline."""
    files: dict[str, bytes] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        name, content = f"arrays/{len(files)}.npy", io.BytesIO()
        np.save(content, np.ascontiguousarray(value), allow_pickle=False)
        files[name] = content.getvalue()
        return {_ARRAY: name}

    manifest = json.dumps(_describe(pipeline), default=store, indent=1, allow_nan=False).encode()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {_MANIFEST: manifest, **files}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def read_model(path: Path) -> tuple[Pipeline, str]:
    """The pipeline, and its id: the start of the file's SHA-256."""
    if not path.is_file():
        raise CreditmlError(f"There is no model file at {path}.")
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            pipeline = _rebuild(_read_manifest(archive))
            check_pipeline(pipeline)
            file.seek(0)
            return pipeline, hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except CreditmlError as error:
        raise CreditmlError(f"{path} cannot be loaded: {error}.") from None
    except _DAMAGE as error:
        raise CreditmlError(
            f"{path} is damaged, or is not a creditml model file: {error}"
        ) from None


def _read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    """With each array in its place."""
    entries = {entry.filename: entry for entry in archive.infolist()}
    if sum(entry.file_size for entry in entries.values()) > _MOST_BYTES:
        raise CreditmlError(f"it unpacks to more than the limit of {_MOST_BYTES:,} bytes")
    if entries[_MANIFEST].file_size > _MOST_MANIFEST_BYTES:
        raise CreditmlError(f"its manifest is past the limit of {_MOST_MANIFEST_BYTES:,} bytes")

    def take(name: str) -> bytes:
        """Each entry once, and no more than it declares, so that the limit holds."""
        with archive.open(entry := entries.pop(name)) as content:
            return content.read(entry.file_size + 1)

    def fetch(entry: dict[str, Any]) -> Any:
        return _as_array(take(entry[_ARRAY])) if entry.keys() == {_ARRAY} else entry

    text = take(_MANIFEST)
    if (version := json.loads(text)["format_version"]) != FORMAT_VERSION:
        raise CreditmlError(
            f"it has format version {version!r}, and creditml {__version__} reads version "
            f"{FORMAT_VERSION}. Upgrade creditml"
        )
    return json.loads(text, object_hook=fetch, parse_float=_finite, parse_constant=_finite)


def _as_array(content: bytes) -> np.ndarray:
    """The header is checked first, since NumPy allocates whatever size it declares."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.str not in _DTYPES or by_column or not shape:
        raise ValueError(f"no model has an array of {dtype}, with that shape and order")
    if min(shape) < 0 or math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError(f"an array's content does not fit its shape, {shape}")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"its manifest holds the number {text}")
    return number


def _describe(pipeline: Pipeline) -> dict[str, Any]:
    estimator = pipeline.estimator
    return {
        "format_version": FORMAT_VERSION,
        "creditml": __version__,
        "name": pipeline.name,
        "task": pipeline.task,
        "kind": pipeline.kind,
        "record": pipeline.record,
        "cutoff": pipeline.cutoff and asdict(pipeline.cutoff),
        "schema": asdict(pipeline.schema),
        **_describe_encoder(pipeline.encoder),
        "estimator": {
            "class": type(estimator).__name__,
            "parameters": estimator.get_params(),
            "state": estimator.state(),
        },
        "calibration": asdict(pipeline.calibration),
        "baseline": pipeline.baseline,
        "companions": {role: _describe(one) for role, one in pipeline.companions.items()},
    }


def _describe_encoder(encoder: Encoder | Members) -> dict[str, Any]:
    if isinstance(encoder, Members):
        return {"members": [_describe(member) for member in encoder.pipelines]}
    type_of = {mapping: name for name, mapping in _MAPPINGS.items()}
    return {
        "steps": [{"type": type_of[type(step.mapping)], **asdict(step)} for step in encoder.steps],
        "terms": encoder.terms,
        "components": encoder.components and asdict(encoder.components),
    }


def _rebuild(manifest: dict[str, Any]) -> Pipeline:
    if manifest["kind"] not in KINDS:
        raise CreditmlError(f"creditml {__version__} has no kind {manifest['kind']!r}. Upgrade it")
    stored = manifest["estimator"]
    classes = {each.__name__: each for each in KINDS[manifest["kind"]].estimators.values()}
    schema = Schema(**manifest["schema"])
    encoder = _rebuild_encoder(manifest, schema)
    estimator = classes[stored["class"]](**stored["parameters"]).restore(stored["state"])
    if len(encoder.outputs()) != estimator.n_features_in_:
        raise CreditmlError("its transforms do not match its estimator")
    return Pipeline(
        name=manifest["name"],
        task=manifest["task"],
        kind=manifest["kind"],
        schema=schema,
        encoder=encoder,
        estimator=estimator,
        calibration=Calibration(**manifest["calibration"]),
        cutoff=manifest["cutoff"] and Cutoff(**manifest["cutoff"]),
        record=manifest["record"],
        baseline=manifest["baseline"],
        companions={
            role: _rebuild_part(one, schema) for role, one in manifest["companions"].items()
        },
    )


def _rebuild_part(manifest: dict[str, Any], schema: Schema) -> Pipeline:
    part = _rebuild(manifest)
    if not part.schema.features.items() <= schema.features.items():
        raise CreditmlError(f"its part {part.name!r} does not match its features")
    return part


def _rebuild_encoder(manifest: dict[str, Any], schema: Schema) -> Encoder | Members:
    if "members" in manifest:
        return Members([_rebuild_part(member, schema) for member in manifest["members"]])
    steps = []
    for step in manifest["steps"]:
        mapping, read_as = _MAPPINGS[step.pop("type")], schema.features.get(step["column"])
        if read_as is None or (read_as == "category") != (mapping is CategoryMap):
            raise CreditmlError("its transforms do not match its features")
        steps.append(Step(**step | {"mapping": mapping(**step["mapping"])}))
    components = manifest["components"] and Components(**manifest["components"])
    return Encoder(steps, manifest["terms"], components)
