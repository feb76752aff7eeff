"""Polars SQL expressions that are known to work on each row alone.

An aggregate or a window would let one row see others, later ones among them. Expressions also
travel in model files, so only listed functions run: none of them reads a file or the clock.
"""

import re
from dataclasses import dataclass

import polars as pl

from creditml.errors import CreditmlError

ROW_FUNCTIONS = frozenset(
    """
    ABS ACOS ACOSD ASIN ASIND ATAN ATAN2 ATAN2D ATAND BIT_LENGTH CAST CBRT CEIL CEILING CHAR_LENGTH
    CHARACTER_LENGTH COALESCE CONCAT CONCAT_WS COS COSD COT COTD DATE DATE_PART DATE_TRUNC DEGREES
    DIV ENDS_WITH EXP EXTRACT FLOOR GREATEST IF IFNULL INITCAP LEAST LEFT LENGTH LN LOG LOG10 LOG1P
    LOG2 LOWER LPAD LTRIM MOD NORMALIZE NULLIF OCTET_LENGTH PI POSITION POW POWER RADIANS
    REGEXP_LIKE REPLACE REVERSE RIGHT ROUND RPAD RTRIM SIGN SIN SIND SPLIT_PART SQRT STARTS_WITH
    STRFTIME STRPOS STRPTIME SUBSTR SUBSTRING TAN TAND TRIM TRUNC TRY_CAST UPPER
    """.split()  # noqa: SIM905
)
_BEFORE_BRACKETS = frozenset(
    """
    AND BETWEEN CASE CHAR DECIMAL ELSE FOR FROM ILIKE IN INTERVAL LIKE NOT NUMERIC OR THEN VARCHAR
    WHEN XOR
    """.split()  # noqa: SIM905
)
_OTHER_ROWS = {"SELECT", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_TIMESTAMP", "LOCALTIMESTAMP"}
_QUOTED_OR_COMMENT = re.compile(r"""('[^']*'|"[^"]*"|`[^`]*`)|--[^\n]*|/\*.*?\*/""", re.DOTALL)


@dataclass(frozen=True)
class Expression:
    key: str  # Where the scenario has it, for messages.
    sql: str

    def columns(self) -> list[str]:
        """Check the expression, and name the columns that it reads."""
        bare = _QUOTED_OR_COMMENT.sub(lambda found: " _ " if found[1] else " ", self.sql).upper()
        called = set(re.findall(r"(\w+)\s*\(", bare)) - ROW_FUNCTIONS - _BEFORE_BRACKETS
        refused = sorted(called | (set(re.findall(r"\w+", bare)) & _OTHER_ROWS))
        if refused:
            raise CreditmlError(
                f"{self.key} uses {' and '.join(refused)}, but an expression may use only "
                "functions of its own row.\nAn aggregate, a window, a subquery or the clock would "
                "let a loan see the future. Work such a column out beforehand, from earlier rows."
            )
        try:
            return list(dict.fromkeys(pl.sql_expr(self.sql).meta.root_names()))
        except pl.exceptions.PolarsError as error:
            raise self._failure(error) from None

    def evaluate(self, table: pl.DataFrame) -> pl.Series:
        """Its value on every row."""
        query = f"SELECT ({self.sql}\n) AS value FROM self"  # The line break ends a comment.
        inputs = table.lazy().select(pl.selectors.by_name(self.columns() or table.columns[:1]))
        try:
            value = inputs.sql(query).collect(engine="in-memory")["value"]
        except pl.exceptions.PolarsError as error:
            raise self._failure(error) from None
        return value if len(value) == len(table) else value.new_from_index(0, len(table))

    def holds(self, table: pl.DataFrame) -> pl.Series:
        """Where a condition is true. As in SQL, a blank is not."""
        value = self.evaluate(table)
        if value.dtype != pl.Boolean:
            raise CreditmlError(f"{self.key} gives {value.dtype}, but it must be true or false.")
        return value.fill_null(False)

    def _failure(self, error: Exception) -> CreditmlError:
        cause = str(error).partition("\n")[0]
        return CreditmlError(f"{self.key} = {self.sql!r} cannot be worked out: {cause}")
