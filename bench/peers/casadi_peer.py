"""CasADi: SX expressions, automatic differentiation and CVODES."""

import harness as h  # first: starts the import clock

# isort: split
import casadi as ca
import numpy as np


def derive_chain(n: int) -> dict[str, ca.SX]:
    """Lagrange's equations, from the positions of the masses."""
    q, w = ca.SX.sym("q", n), ca.SX.sym("w", n)
    x, y = ca.cumsum(ca.sin(q) / n), ca.cumsum(-ca.cos(q) / n)
    speed_squares = ca.sumsqr(ca.jtimes(ca.vertcat(x, y), q, w))
    lagrangian = speed_squares / 2 - h.GRAVITY * ca.sum1(y)
    dissipation = h.CHAIN_DRAG / 2 * speed_squares
    mass, momenta = ca.hessian(lagrangian, w)
    forcing = ca.gradient(lagrangian, q) - ca.jtimes(momenta, q, w) - ca.gradient(dissipation, w)
    accelerations = ca.ldl_solve(forcing, *ca.ldl(mass, False))
    return {"x": ca.vertcat(q, w), "ode": ca.cse(ca.vertcat(w, accelerations))}


def chain_integrator(n: int, tol: float) -> ca.Function:
    # The chain is not stiff: Adams with fixed-point iteration needs no Jacobian.
    options = {
        "linear_multistep_method": "adams",
        "nonlinear_solver_iteration": "functional",
        "reltol": tol,
        "abstol": tol,
        "max_num_steps": 10**7,
    }
    return ca.integrator("chain", "cvodes", derive_chain(n), 0.0, h.CHAIN_END, options)


def chain(n: int, tol: float) -> h.Solver:
    integrator = chain_integrator(n, tol)
    start = np.repeat([h.CHAIN_ANGLE, 0.0], n)
    return lambda: integrator(x0=start)["xf"].full().T


def ensemble(n: int, tol: float) -> h.Solver:
    first_angles = np.linspace(*h.ENSEMBLE_ANGLES)
    integrator = chain_integrator(n, tol).map(first_angles.size)
    start = np.zeros((2 * n, first_angles.size))
    start[0], start[1:n] = first_angles, h.CHAIN_ANGLE
    return lambda: integrator(x0=start)["xf"].full().T


if __name__ == "__main__":
    h.main({"chain": chain, "ensemble": ensemble})
