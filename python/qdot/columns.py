"""Tables of results."""

from collections.abc import Iterable, Sequence
from ctypes import byref
from typing import Any

from numpy.typing import NDArray

from . import _library as c
from ._calls import Array, array, decode
from ._library import lib


class Columns(dict[str, NDArray[Any]]):
    """NumPy arrays of one length, by name. `pandas.DataFrame` takes it as it is."""

    def __init__(
        self, columns: Iterable[tuple[str, NDArray[Any]]] = (), units: dict[str, str] | None = None
    ) -> None:
        super().__init__(columns)
        self.units = units or {}
        """Each column's unit; "" if it has none."""

    def __missing__(self, name: str) -> NDArray[Any]:
        raise KeyError(f"there is no column {name!r}, only {', '.join(self)}")

    def __repr__(self) -> str:
        return f"<qdot.{type(self).__name__}: {len(next(iter(self.values()), ()))} rows of {', '.join(self)}>"

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(repr(self))


def names_of(descriptions: Sequence[Any], n_varied: int = 0) -> list[str]:
    """Columns of one name are told apart: by their units, or as a start value and a result."""
    results = {each.name for each in descriptions[n_varied:]}
    units: dict[str, str] = {}
    names = []
    for i, each in enumerate(descriptions):
        name, unit = decode(each.name), decode(each.unit)
        if i < n_varied and each.name in results:
            name = f"{name} (start)"
        names.append(name if units.setdefault(name, unit) == unit else f"{name} [{unit}]")
    return names


def add_columns(table: Columns, descriptions: Sequence[Any], rows: Array, n_varied: int = 0) -> Columns:
    for name, each, values in zip(names_of(descriptions, n_varied), descriptions, rows.T, strict=True):
        table[name], table.units[name] = values, decode(each.unit)
    return table


class RowBuffer:
    """The library's rows, until they are copied."""

    def __init__(self) -> None:
        self.rows = c.Rows()
        self._as_parameter_ = byref(self.rows)

    def __enter__(self) -> "RowBuffer":
        return self

    def __exit__(self, *_: object) -> None:
        lib.qdot_rows_free(self)

    def fill(self, table: Columns, descriptions: Any, n_varied: int = 0) -> None:
        rows = array(self.rows.values, self.rows.count, self.rows.n_columns)
        add_columns(table, descriptions[: self.rows.n_columns], rows, n_varied)
