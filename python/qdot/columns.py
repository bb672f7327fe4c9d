"""Tables of results."""

from collections.abc import Iterable
from ctypes import byref
from typing import Any

from numpy.typing import NDArray

from . import _library as c
from ._calls import array, decode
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
        """Columns of one name are told apart: by their units, or as a start value and a result."""
        values = array(self.rows.values, self.rows.count, self.rows.n_columns).T
        titles = [(decode(each.name), decode(each.unit)) for each in descriptions[: self.rows.n_columns]]
        for i, (name, unit) in enumerate(titles):
            if i < n_varied and any(name == result for result, _ in titles[n_varied:]):
                name = f"{name} (start)"
            if table.units.get(name, unit) != unit:
                name = f"{name} [{unit}]"
            table[name], table.units[name] = values[i], unit
