"""SymPy derives the equations of motion; SciPy integrates them."""

import harness as h  # first: starts the import clock

# isort: split
import numpy as np
import sympy as sp
from scipy_peer import final_state
from sympy.physics.mechanics import LagrangesMethod, dynamicsymbols


def derive_chain(n: int) -> tuple[list[sp.Symbol], sp.Matrix, sp.Matrix]:
    """State symbols, mass matrix and forcing, from the positions of the masses."""
    t = dynamicsymbols._t
    angles = dynamicsymbols(f"q:{n}")
    rates = [angle.diff(t) for angle in angles]
    x = y = speed_squares = heights = sp.S.Zero
    for angle in angles:
        x, y = x + sp.sin(angle) / n, y - sp.cos(angle) / n
        speed_squares += x.diff(t) ** 2 + y.diff(t) ** 2
        heights += y
    method = LagrangesMethod(speed_squares / 2 - h.GRAVITY * heights, angles)
    method.form_lagranges_equations()

    state = list(sp.symbols(f"q:{n} w:{n}"))
    plain = dict(zip(angles + rates, state, strict=False))
    dissipation = h.CHAIN_DRAG / 2 * speed_squares.xreplace(plain)
    drag = sp.Matrix([dissipation.diff(rate) for rate in state[n:]])
    return state, method.mass_matrix.xreplace(plain), method.forcing.xreplace(plain) - drag


def chain(n: int, tol: float) -> h.Solver:
    symbols, mass, forcing = derive_chain(n)
    # Python floats and `math` are faster than NumPy on scalars.
    evaluate = sp.lambdify(symbols, [*mass, *forcing], "math", cse=True, docstring_limit=0)

    def rhs(_: float, state: h.Array) -> h.Array:
        entries = np.array(evaluate(*state.tolist()))
        accelerations = np.linalg.solve(entries[:-n].reshape(n, n), entries[-n:])
        return np.concatenate((state[n:], accelerations))

    start = np.repeat([h.CHAIN_ANGLE, 0.0], n)
    return lambda: final_state(rhs, h.CHAIN_END, start, "DOP853", tol)


def ensemble(n: int, tol: float) -> h.Solver:
    """All runs stacked into one vectorised system, so they share their steps."""
    symbols, mass, forcing = derive_chain(n)
    derivatives = [*symbols[n:], *mass.LUsolve(forcing)]
    evaluate = sp.lambdify(symbols, derivatives, "numpy", cse=True, docstring_limit=0)
    first_angles = np.linspace(*h.ENSEMBLE_ANGLES)
    start = np.zeros((2 * n, first_angles.size))
    start[0], start[1:n] = first_angles, h.CHAIN_ANGLE

    def rhs(_: float, state: h.Array) -> h.Array:
        return np.concatenate(evaluate(*state.reshape(start.shape)))

    def solve() -> h.Array:
        end = final_state(rhs, h.CHAIN_END, start.ravel(), "DOP853", tol)
        return end.reshape(start.shape).T

    return solve


if __name__ == "__main__":
    h.main({"chain": chain, "ensemble": ensemble})
