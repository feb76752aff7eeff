import datetime

import polars as pl
import pytest

from creditml import CreditmlError
from creditml.data.expressions import Expression

TABLE = pl.DataFrame({"a": [1, 7, None], "max": [2, 2, 4], "day": ["03/04/2020"] * 3})


def evaluate(sql):
    return Expression("derive.x", sql).evaluate(TABLE).to_list()


@pytest.mark.parametrize(
    "sql",
    [
        "a - AVG(a)",
        "sum (a)",
        "COUNT(*)",
        "MAX/* gap */(a)",
        '"AVG"(a)',
        "LAG(a) OVER (ORDER BY a)",
        "ROW_NUMBER() OVER ()",
        "ABS(a) OVER (PARTITION BY day)",
        "a IN (SELECT a FROM self)",
        "a = ANY(a)",
        "CURRENT_DATE",
    ],
)
def test_whatever_sees_beyond_its_row_is_refused(sql):
    with pytest.raises(CreditmlError, match=r"derive\.x uses .* its own row"):
        evaluate(sql)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ('a / "max"', [0.5, 3.5, None]),
        ('GREATEST(a, "max")', [2, 7, 4]),
        ("CASE WHEN (a IN (1, 2)) THEN 'AVG(a)' END -- SUM(a)", ["AVG(a)", None, None]),
        ("a * 4000000000 * 1000000000", [4e18, 2.8e19, None]),
        ("POW(a * 100000, 4)", [1e20, 2.401e23, None]),
        ("ROUND(ABS(a * 2) / 4 + SQRT(a * a) + LN(a / a), 1)", [1.5, 10.5, None]),
        ("CONCAT(COALESCE(a, 0) * 3 % 2, SUBSTR(day, 1, 1 * 1))", ["10", "10", "00"]),
        ("CASE WHEN a IN (1, 2) THEN GREATEST(a, 3) * 2 ELSE -a END", [6, -7, None]),
        ("1", [1, 1, 1]),
        ("DATE(day, '%m/%d/%Y')", [datetime.date(2020, 3, 4)] * 3),
    ],
)
def test_row_wise_expressions_run(sql, expected):
    assert evaluate(sql) == expected


@pytest.mark.parametrize("sql", ["", "a +", "a + day", "a; a"])
def test_a_broken_expression_names_its_key(sql):
    with pytest.raises(CreditmlError, match=r"derive\.x = .* cannot be worked out"):
        evaluate(sql)


@pytest.mark.parametrize("sql", ["DATE(day)", "TRY_CAST(day AS DATE)", "day::timestamp"])
def test_day_and_month_are_never_guessed(sql):
    with pytest.raises(CreditmlError, match=r"'03/04/2020' in 'day'\. Set data\.date_format"):
        evaluate(sql)


def test_a_condition_is_boolean_and_a_blank_does_not_hold():
    assert Expression("data.where", "a > 1").holds(TABLE).to_list() == [False, True, False]
    with pytest.raises(CreditmlError, match="must be true or false"):
        Expression("data.where", "a").holds(TABLE)


def test_a_number_with_a_point_is_a_float():
    assert evaluate("a * 0.1 / 3")[:2] == pytest.approx([0.1 / 3, 0.7 / 3], rel=1e-15)
    assert evaluate("1. / 3 + .5 + 1.5e1")[0] == pytest.approx(1 / 3 + 15.5, rel=1e-15)
    assert evaluate("CONCAT('0.5', a IN (1.0, 2.5))")[0] == "0.5true"


@pytest.mark.parametrize("sql", ["d >= 201112", "201112 < d", '"d" BETWEEN 1 AND 2'])
def test_a_date_is_not_compared_with_a_number(sql):
    with pytest.raises(CreditmlError, match="holds dates"):
        Expression("data.where", sql).holds(pl.DataFrame({"d": [datetime.date(2011, 12, 1)]}))


def test_columns_given_to_functions_of_text_are_known():
    sql = "REPLACE(a, '%', '') || b || DATE(\"c d\", '%Y') || DATE(e) || (f NOT LIKE 'x')"
    assert Expression("derive.x", sql).text_columns() == ["a", "c d", "f"]
