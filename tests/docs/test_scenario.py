"""docs/scenario.md and the scenario's classes have the same keys, choices and defaults."""

import re
from typing import Literal, get_args, get_origin

import pytest

from creditml.loans.domain import default_models
from creditml.scenario.sections import Section
from creditml.scenario.writing import to_toml
from creditml.tasks import TASKS, task_module
from tests.docs.manual import entries, names, sections


def parts(annotation):
    """A type and all those inside it."""
    return [annotation, *(part for one in get_args(annotation) for part in parts(one))]


def in_code(task):
    """Each table's fields. The top level has the name ""."""
    tables = {"": {}}
    for name, field in task_module("scenario.{}", task).SCENARIO.model_fields.items():
        inner = [one for one in parts(field.annotation) if Section in getattr(one, "__mro__", ())]
        if name in ("derive", "sign_model"):  # The user's own keys, and those of a model.
            tables[name] = {}
        elif inner:
            tables[name] = inner[0].model_fields
        else:
            tables[""][name] = field
    return tables


def documented(task):
    tables = {}
    for heading, text in sections("scenario").items():
        table, only = re.fullmatch(r"(?:Top level|`\[+(\w+)\]+`)(?: for (\w+))?", heading).groups()
        assert only in (None, *TASKS)
        if only in (None, task):
            tables[table or ""] = entries(text)
    return tables


@pytest.mark.parametrize("task", TASKS)
def test_the_keys_are_the_same(task):
    page, code = (
        {table: set(keys) for table, keys in side(task).items()} for side in (documented, in_code)
    )
    assert page == code


@pytest.mark.parametrize("task", TASKS)
def test_choices_and_defaults_are_as_documented(task):
    page = documented(task)
    for table, fields in in_code(task).items():
        for key, field in fields.items():
            default, meaning = page[table][key]
            literals = [one for one in parts(field.annotation) if get_origin(one) is Literal]
            if choices := {to_toml(choice) for one in literals for choice in get_args(one)}:
                assert {one for one in names(default + meaning) if one[0] == '"'} == choices, key
            if not field.is_required():
                assert default != "Required", key
            elif (table, key) != ("models", "name"):  # It is filled in before it is checked.
                assert default == "Required", key
            if isinstance(field.default, str | int | float):
                assert default == f"`{to_toml(field.default)}`", key


def test_the_default_models_are_as_documented():
    sentence = sections("scenario")["`[[models]]`"].partition(".")[0]
    assert names(sentence) == [model.name for model in default_models()]
