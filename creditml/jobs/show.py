"""`creditml show`: what a model file holds, as lines of text."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

from creditml.backtest.model_file import FORMAT_VERSION, read_model
from creditml.backtest.pipeline import Cutoff, Members, Pipeline
from creditml.models.base import Estimator
from creditml.models.kinds import KINDS
from creditml.scoring.contributions import describe_method

_RECORDED = {
    "title": "Title",
    "rows": "Training rows",
    "mean_target": "Mean target",
    "target": "Target",
    "costs": "Costs",
    "id": "Id column",
    "data_sha256": "Data SHA-256",
}


def describe_model(path: Path) -> list[str]:
    """Control characters in names are escaped, so that they cannot drive a terminal."""
    pipeline, model_id = read_model(path)
    schema, record = pipeline.schema, pipeline.record
    lines = [
        f"Model id: {model_id} (format version {FORMAT_VERSION})",
        f"Task: {pipeline.task}",
        *(f"{said}: {_plain(record[key])}" for key, said in _RECORDED.items() if record.get(key)),
        *([f"Cut-off: {_cutoff(pipeline.cutoff)}"] if pipeline.cutoff else []),
        f"Needs the columns: {_plain(schema.sources())}",
        "Features:",
        *(
            f"  {name} ({kind})" + (f" = {schema.derive[name]}" if name in schema.derive else "")
            for name, kind in schema.features.items()
        ),
        *_model_lines("Model", pipeline),
    ]
    return ["".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines]


def _model_lines(role: str, pipeline: Pipeline) -> Iterator[str]:
    yield f"{role}: {pipeline.name} ({pipeline.kind})"
    yield from (f"  {line}" for line in _details(pipeline))


def _details(pipeline: Pipeline) -> Iterator[str]:
    state = pipeline.estimator.state()
    yield f"Estimator: {_with_names(pipeline)!r}"
    yield f"Calibration: {pipeline.calibration.method}"
    yield f"Reasons: {describe_method(pipeline)}"
    if KINDS[pipeline.kind].keeps_rows:
        count = len(state.get("rows_", state.get("support_vectors_", ())))
        yield f"Holds {count:,} training rows. Guard this file as you would the data."
    if isinstance(pipeline.encoder, Members):
        for weight, member in zip(state["weights_"], pipeline.encoder.pipelines, strict=True):
            yield from _model_lines(f"Member with weight {weight:.3f}", member)
    for role, companion in pipeline.companions.items():
        yield from _model_lines(f"Companion {role!r}", companion)


def _with_names(pipeline: Pipeline) -> Estimator:
    """The estimator, to print: its parameters number the columns of a matrix that nobody sees."""
    estimator, names = copy(pipeline.estimator), [name for name, _ in pipeline.encoder.outputs()]
    for key, value in estimator.get_params(deep=False).items():
        if key in ("categorical_features", "ordered_features") and isinstance(value, list):
            setattr(estimator, key, [name for place, name in enumerate(names) if place in value])
        elif key == "monotonic_cst" and isinstance(value, list):
            directions = zip(names, value, strict=False)
            setattr(estimator, key, {name: sign for name, sign in directions if sign})
    return estimator


def _cutoff(cutoff: Cutoff) -> str:
    if cutoff.z is None:
        return f"each loan's break-even, from margin {cutoff.margin} and LGD {cutoff.lgd}"
    return f"Z = {cutoff.z:.6g}, by the rule {cutoff.rule}"


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        given = {key: one for key, one in value.items() if one is not False and one != []}
        return "; ".join(f"{key} = {_plain(one)}" for key, one in given.items())
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)
