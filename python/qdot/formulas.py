"""The equations of motion, for SymPy and for display."""

from collections.abc import Sequence
from ctypes import byref
from typing import TYPE_CHECKING, Any

from . import _library as c
from ._calls import Handle, contents, create, decode, strings, take_text
from ._library import lib

if TYPE_CHECKING:
    from .model import Model


def derive(
    model: "Model",
    expressions: Sequence[str] = (),
    assume: str | Sequence[str] = (),
    *,
    steps: bool = False,
    solved: bool = False,
) -> Handle:
    options = c.DeriveOptions(*strings(expressions), *strings(assume), steps, solved)
    return create(lib.qdot_derive, lib.qdot_derivation_free, model, byref(options), parent=model)


def write(derivation: Handle, form: str) -> str:
    return take_text(lib.qdot_derivation_write(derivation, c.DERIVE_FORMATS.index(form)))


def sympy_equations(derivation: Handle) -> dict[str, Any]:
    """Runs the script that `qdot derive --format sympy` prints."""
    script: dict[str, Any] = {"__name__": "derivation"}
    exec(write(derivation, "sympy"), script)
    return dict(script["equations"])


def latex(derivation: Handle) -> str:
    found = contents(derivation, c.Derivation)
    groups = found.pieces, found.equations, found.states, found.constraints
    lines = [decode(each.formula.latex) for group in groups for each in group.at[: group.count]]
    return "$$\\begin{gathered}\n" + " \\\\\n".join(lines) + "\n\\end{gathered}$$"
