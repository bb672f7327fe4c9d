"""The equations of motion, for SymPy and for display."""

from collections.abc import Sequence
from ctypes import byref, sizeof
from typing import Any

from . import _library as c
from ._calls import Handle, contents, create, decode, strings, take_text
from ._library import lib
from ._loaded import Loaded


def derive(
    model: Loaded,
    expressions: Sequence[str] = (),
    assume: str | Sequence[str] = (),
    *,
    steps: bool = False,
    solved: bool = False,
    about: str | Sequence[str] = (),
    find: str | Sequence[str] = (),
    using: str | Sequence[str] = (),
    hamiltonian: bool = False,
) -> Handle:
    options = c.DeriveOptions(*strings(expressions), *strings(assume), steps, solved)
    questions = *strings(about), *strings(find), *strings(using), hamiltonian
    request = c.DeriveRequest(sizeof(c.DeriveRequest), options, *questions)
    return create(lib.qdot_derive_with, lib.qdot_derivation_free, model, byref(request), parent=model)


def write(derivation: Handle, form: str) -> str:
    return take_text(lib.qdot_derivation_write(derivation, c.DERIVE_FORMATS.index(form)))


def sympy_equations(derivation: Handle) -> dict[str, Any]:
    """Runs the script that `qdot derive --format sympy` prints."""
    script: dict[str, Any] = {"__name__": "derivation"}
    exec(write(derivation, "sympy"), script)
    sympy, t = script["sp"], script["t"]
    equations = dict(script.get("equations", {}))
    for name, rate in script.get("states", {}).items():
        equations[name] = sympy.Eq(sympy.Function(name, real=True)(t).diff(t), rate, evaluate=False)
    for name, value in script.get("constraints", {}).items():
        relation = sympy.Ge if name.endswith(".normal") else sympy.Eq
        equations[name] = relation(value, 0, evaluate=False)
    for name, value in script.get("pieces", {}).items():
        equations[name] = sympy.Eq(sympy.Symbol(name, real=True), value, evaluate=False)
    return equations


def latex(derivation: Handle) -> str | None:
    """The formulas of the first section, the equations of motion, unless they are too large to read."""
    found = contents(derivation, c.Derivation)
    if found.pieces.count or not found.n_sections:
        return None
    section = found.sections[0]
    lines = [decode(block.latex) for block in section.blocks[: section.n_blocks] if block.latex]
    return "$$\\begin{gathered}\n" + " \\\\\n".join(lines) + "\n\\end{gathered}$$"
