"""SciPy, on equations that are derived and vectorized by hand."""

import harness as h  # first: starts the import clock

# isort: split
import math
from collections.abc import Callable

import numpy as np
from scipy.integrate import solve_ivp

TANH_WIDTH = 1e-4  # m/s over which the smoothed friction changes sign


def final_state(rhs: Callable[..., h.Array], end: float, start: h.Array, method: str, tol: float) -> h.Array:
    solution = solve_ivp(rhs, (0, end), start, method, t_eval=[end], rtol=tol, atol=tol)
    if not solution.success:
        raise RuntimeError(solution.message)
    return solution.y[:, -1]


def chain(n: int, tol: float) -> h.Solver:
    """With unit masses the drag is -CHAIN_DRAG * rates."""
    masses_below = np.arange(n, 0, -1)
    weights = np.minimum.outer(masses_below, masses_below)

    def rhs(_: float, state: h.Array) -> h.Array:
        angles, rates = state[:n], state[n:]
        sin, cos = np.sin(angles), np.cos(angles)
        mass = weights * (np.outer(cos, cos) + np.outer(sin, sin))
        forcing = cos * (weights @ (sin * rates**2)) - sin * (
            weights @ (cos * rates**2) + h.GRAVITY * n * masses_below
        )
        return np.concatenate((rates, np.linalg.solve(mass, forcing) - h.CHAIN_DRAG * rates))

    start = np.repeat([h.CHAIN_ANGLE, 0.0], n)
    return lambda: final_state(rhs, h.CHAIN_END, start, "DOP853", tol)


def belt(_: int, tol: float) -> h.Solver:
    """Event switching. Here the block never overtakes the belt and always sticks again."""

    def rhs(_: float, state: h.Array, slipping: bool) -> tuple[float, float]:
        x, v = state
        return v, h.BELT_KINETIC - h.BELT_STIFFNESS * x if slipping else 0.0

    def phase_ends(_: float, state: h.Array, slipping: bool) -> h.Array:
        x, v = state
        return v - h.BELT_SPEED if slipping else h.BELT_STIFFNESS * x - h.BELT_STATIC

    vars(phase_ends).update(terminal=True, direction=1)

    def solve() -> h.Array:
        t, x, slipping = 0.0, 0.0, False
        while t < h.BELT_END:
            phase = solve_ivp(
                rhs,
                (t, h.BELT_END),
                (x, h.BELT_SPEED),
                "DOP853",
                events=phase_ends,
                args=(slipping,),
                rtol=tol,
                atol=tol,
            )
            if not phase.success:
                raise RuntimeError(phase.message)
            t, x, slipping = phase.t[-1], phase.y[0, -1], not slipping
        return phase.y[:, -1]

    return solve


def creep_tanh(_: int, tol: float) -> h.Solver:
    pull = h.GRAVITY * math.sin(h.CREEP_SLOPE)
    grip = h.CREEP_MU * h.GRAVITY * math.cos(h.CREEP_SLOPE)

    def rhs(_: float, state: h.Array) -> tuple[float, float]:
        return state[1], pull - grip * math.tanh(state[1] / TANH_WIDTH)

    return lambda: final_state(rhs, h.CREEP_END, np.zeros(2), "LSODA", tol)


def net(n: int, tol: float) -> h.Solver:
    """Positions are complex numbers x + iy, in n rows under the fixed one."""
    row, column = np.mgrid[1 : n + 1, 1 : n + 1]
    fixed = column[:1].astype(complex)

    def tension(link: h.Array) -> h.Array:
        return h.NET_STIFFNESS / h.NET_MASS * (link - link / np.abs(link))

    def rhs(_: float, state: h.Array) -> h.Array:
        position, velocity = state.view(complex).reshape(2, n, n)
        down, across = tension(np.diff(position, axis=0, prepend=fixed)), tension(np.diff(position, axis=1))
        acceleration = -1j * h.GRAVITY - down
        acceleration[:-1] += down[1:]
        acceleration[:, :-1] += across
        acceleration[:, 1:] -= across
        return np.concatenate((velocity, acceleration)).ravel().view(float)

    start = np.zeros((2, n, n), complex)
    start[0] = column + 0.1 * np.sin(row + 2 * column) - 1j * row

    def solve() -> h.Array:
        end = final_state(rhs, h.NET_END, start.ravel().view(float), "DOP853", tol)
        return end.reshape(2, n, n, 2).swapaxes(1, 2).ravel()  # in the model's order

    return solve


def blocks(n: int, tol: float) -> h.Solver:
    """The first 5 s of blocks.qdot, switched by hand. A block's direction of slip is 0 while it is stuck."""
    speed, kinetic, static, end = 0.2, 3.0, 4 + np.sin(np.arange(1, n + 1)) / 2, 5.0

    def pull(x: h.Array) -> h.Array:
        coupling = 4 * np.diff(x, prepend=0)
        return -10 * x - coupling + np.append(coupling[1:], 0)

    def rhs(_: float, state: h.Array, direction: h.Array) -> h.Array:
        return np.concatenate((state[n:], abs(direction) * pull(state[:n]) - kinetic * direction))

    def margins(state: h.Array, direction: h.Array) -> h.Array:
        slipping = direction * (state[n:] - speed) + 1e-14  # a slip starts at exactly zero
        return np.where(direction == 0, static - abs(pull(state[:n])), slipping)

    def switch(_: float, state: h.Array, direction: h.Array) -> h.Array:
        return margins(state, direction).min()

    vars(switch).update(terminal=True, direction=-1)

    def solve() -> h.Array:
        t, state, direction = 0.0, np.repeat([0.0, speed], n), np.zeros(n)
        while True:
            phase = solve_ivp(
                rhs,
                (t, end),
                state,
                "DOP853",
                events=switch,
                args=(direction,),
                rtol=tol,
                atol=tol,
                max_step=0.01,
            )
            t, state = phase.t[-1], phase.y[:, -1]
            if t == end:
                return state
            i = margins(state, direction).argmin()
            force = pull(state[:n])[i]
            direction[i] = np.sign(force) if direction[i] == 0 or abs(force) > static[i] else 0
            state[n + i] = speed

    return solve


if __name__ == "__main__":
    h.main({"chain": chain, "belt": belt, "creep-tanh": creep_tanh, "net": net, "blocks": blocks})
