"""Put the tables of several files one below the other, as registers split by year or month need."""

from collections.abc import Iterable

import pandas as pd

from hpi_teach.data import limits
from hpi_teach.data.errors import InputError, listing
from hpi_teach.data.names import plain_name


def stack(named_tables: Iterable[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """One table, whose rows are labelled (file, line). A column is blank where a file lacks it.

    >>> one, two = pd.DataFrame({"Sale price": ["9"]}), pd.DataFrame({"sale_price": ["8"]})
    >>> stack([("a.csv", one), ("b.csv", two)]).to_dict()
    {'Sale price': {('a.csv', 0): '9', ('b.csv', 0): '8'}}
    """
    tables: dict[str, pd.DataFrame] = {}
    spellings: dict[str, str] = {}
    rows = size = 0
    for file, table in named_tables:
        plain = [plain_name(name) for name in table]
        if tables and 2 * sum(name in spellings for name in plain) < len(plain):
            raise InputError(
                f"{file} has other columns ({listing(table.columns)}) than {next(iter(tables))} "
                f"({listing(spellings.values())}). Leave one out, or give them the same names. "
                "If one describes the homes that the other sells, join them with pandas.merge."
            )
        table = table.rename(columns=_respelled(table.columns, spellings))
        spellings = dict(zip(plain, table.columns, strict=True)) | spellings
        tables[file] = table
        rows, size = rows + len(table), size + int(table.memory_usage().sum())
        limits.require_table_size(rows, rows * len(spellings))
        limits.require_at_most(size, 2 * limits.MAX_BYTES, "bytes in memory", limits.SMALLER_FILE)

    tables = {file: table for file, table in tables.items() if len(table)} or tables
    for name in spellings.values():
        holders = [table for table in tables.values() if name in table]
        if len({table[name].dtype for table in holders}) > 1:
            for table in holders:  # or the id 7 in one file would be 7.0 in another
                table[name] = table[name].convert_dtypes().astype(object)
    return pd.concat(tables, names=["file", "line"])


def require_in_each_file(table: pd.DataFrame, names: list[str]) -> None:
    """A file that calls its date or price otherwise would lose every sale."""
    if table.index.names[0] == "file":
        filled = table[names].groupby(level="file").count().stack()
        for file, name in filled.index[filled == 0]:
            raise InputError(
                f"{file} has nothing in {name!r}. Leave the file out, or give the column that name."
            )


def _respelled(names: pd.Index, spellings: dict[str, str]) -> dict[str, str]:
    """The earlier files' spelling of each name, unless two columns would then share it."""
    new = pd.Series([spellings.get(plain_name(name), name) for name in names], names)
    return new[~new.duplicated(keep=False)].to_dict()
