"""Polars SQL expressions that are known to work on each row alone.

An aggregate or a window would let one row see others, later ones among them. Expressions also
travel in model files, so only listed functions run: none of them reads a file or the clock.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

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
_DATE_WITHOUT_FORMAT = re.compile(r"(AS\s|::)\s*(DATE|TIMESTAMP)|\bDATE\s*\([^,()]*\)")
_MULTIPLIES = re.compile(r"\*|\bPOW")
_DECIMAL = re.compile(
    _QUOTED_OR_COMMENT.pattern + r"|(?<![\w.])(\d+\.\d*|\.\d+)(?![\w.])", re.DOTALL
)
_NAME = r'(\w+|"[^"]*")'
_READ_AS_TEXT = re.compile(
    r"\b(?:REPLACE|[LR]?TRIM|SUBSTR|SUBSTRING|LEFT|RIGHT|SPLIT_PART|STRPTIME|STRPOS|UPPER|LOWER"
    rf"|LENGTH|STARTS_WITH|ENDS_WITH|REGEXP_LIKE)\s*\(\s*{_NAME}\s*[,)]"
    rf"|\bDATE\s*\(\s*{_NAME}\s*,|{_NAME}\s+(?:NOT\s+)?I?LIKE\b",
    re.IGNORECASE,
)
_YEAR_LAST = r"^\s*\d\d?[-/.]\d\d?[-/.]\d\d"


@dataclass(frozen=True)
class Expression:
    key: str  # Where the scenario has it, for messages.
    sql: str

    def columns(self) -> list[str]:
        """Check the expression, and name the columns that it reads."""
        return list(self._checked_columns())

    @lru_cache(1024)  # noqa: B019  Scoring asks again for each batch.
    def _checked_columns(self) -> tuple[str, ...]:
        bare = self._bare()
        called = set(re.findall(r"(\w+)\s*\(", bare)) - ROW_FUNCTIONS - _BEFORE_BRACKETS
        refused = sorted(called | (set(re.findall(r"\w+", bare)) & _OTHER_ROWS))
        if refused:
            raise CreditmlError(
                f"{self.key} uses {' and '.join(refused)}, but an expression may use only "
                "functions of its own row.\nAn aggregate, a window, a subquery or the clock would "
                "let a loan see the future. Work such a column out beforehand, from earlier rows."
            )
        try:
            return tuple(dict.fromkeys(pl.sql_expr(self.sql).meta.root_names()))
        except pl.exceptions.PolarsError as error:
            raise self._failure(error) from None

    def text_columns(self) -> list[str]:
        """The columns that it passes straight to a function of text."""
        named = {name.strip('"') for found in _READ_AS_TEXT.findall(self.sql) for name in found}
        return [column for column in self.columns() if column in named]

    def evaluate(self, table: pl.DataFrame) -> pl.Series:
        """Its value on every row."""
        self._refuse_guessed_dates(table)
        self._refuse_dates_as_numbers(table)
        # Polars takes 0.1 for a decimal, whose quotients keep 7 places. 0.1e0 is a float.
        sql = _DECIMAL.sub(lambda found: f"0{found[2]}0e0" if found[2] else found[0], self.sql)
        query = f"SELECT ({sql}\n) AS value FROM self"  # The line break ends a comment.
        inputs = table.lazy().select(pl.selectors.by_name(self.columns() or table.columns[:1]))
        if _MULTIPLIES.search(self._bare()):  # 64 bits wrap in silence, on rupiah times rupiah.
            inputs = inputs.cast({pl.selectors.integer(): pl.Int128})
        try:
            value = inputs.sql(query).collect(engine="in-memory")["value"]
        except pl.exceptions.PolarsError as error:
            raise self._failure(error) from None
        if value.dtype == pl.Int128:
            narrow = value.cast(pl.Int64, strict=False)
            value = narrow if narrow.null_count() == value.null_count() else value.cast(pl.Float64)
        return value if len(value) == len(table) else value.new_from_index(0, len(table))

    def holds(self, table: pl.DataFrame) -> pl.Series:
        """Where a condition is true. As in SQL, a blank is not."""
        value = self.evaluate(table)
        if value.dtype != pl.Boolean:
            raise CreditmlError(f"{self.key} gives {value.dtype}, but it must be true or false.")
        return value.fill_null(False)

    def _bare(self) -> str:
        """In capitals, with no comments and with _ for whatever is quoted."""
        return _QUOTED_OR_COMMENT.sub(lambda found: " _ " if found[1] else " ", self.sql).upper()

    def _refuse_guessed_dates(self, table: pl.DataFrame) -> None:
        """Given no format, Polars takes 03/04/2020 for 3 April."""
        if not _DATE_WITHOUT_FORMAT.search(self._bare()):
            return
        for text in (table[name] for name in self.columns() if table[name].dtype == pl.String):
            if len(unclear := text.filter(text.str.contains(_YEAR_LAST))):
                raise CreditmlError(
                    f"{self.key} would have to guess the day and the month of {unclear[0][:60]!r} "
                    f"in {text.name!r}. Set data.date_format, or use DATE({text.name}, '%m/%d/%Y')."
                )

    def _refuse_dates_as_numbers(self, table: pl.DataFrame) -> None:
        """201112 is read as a date, which Polars would compare with a number as days from 1970."""
        for name in (name for name in self.columns() if table[name].dtype == pl.Date):
            column = rf'(?<![\w"])"?{re.escape(name)}"?(?![\w"])'
            sign = r"[<>=!]+|[*/%]|(?:NOT\s+)?(?:BETWEEN|IN\s*\()"
            if re.search(
                rf"(?i){column}\s*(?:{sign})\s*\d|\b\d{{5,}}\s*[<>=!]+\s*{column}", self.sql
            ):
                raise CreditmlError(
                    f"{self.key} takes {name!r} for a number, but it holds dates. Compare it "
                    f"with a date such as '2011-12-01', or use EXTRACT(year FROM {name})."
                )

    def _failure(self, error: Exception) -> CreditmlError:
        cause = str(error).partition("\n")[0]
        return CreditmlError(f"{self.key} = {self.sql!r} cannot be worked out: {cause}")
