"""Recomputes, without qdot, the expected values of the model files that name this script.

    python3 tests/models/references.py

Each function has the name of its model file, and equations of motion that were derived by hand.
"""

from collections.abc import Callable, Sequence
from math import cos, hypot, pi, radians, sin, sqrt
from pathlib import Path
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq, curve_fit

G = 9.81
Rates = Callable[..., Any]
REFERENCES: list[Callable[[], Sequence[float]]] = []


def reference(function: Callable[[], Sequence[float]]) -> Callable[[], Sequence[float]]:
    REFERENCES.append(function)
    return function


def integrate(
    rates: Rates, y: Any, end: float, until: Sequence[Rates] = (), start: float = 0
) -> tuple[float, Any]:
    """The time and the state at the end, or where one of `until` falls through zero."""
    events: list[Any] = [lambda t, y, each=each: each(t, *y) for each in until]
    for event in events:
        event.terminal, event.direction = True, -1
    run = solve_ivp(
        lambda t, y: rates(t, *y),
        (start, end),
        y,
        "DOP853",
        events=events,
        rtol=1e-12,
        atol=1e-14,
        max_step=end / 200,
    )
    return run.t[-1], run.y[:, -1]


def at(end: float, rates: Rates, *start: float) -> list[float]:
    return list(integrate(rates, start, end)[1])


def sphere_drag(speed: float, radius: float, density: float, viscosity: float) -> float:
    """Brown and Lawler (2003)."""
    re = density * speed * 2 * radius / viscosity
    return float(
        6 * pi * viscosity * radius * speed * (1 + 0.15 * re**0.681 + 0.407 * re**2 / (24 * (re + 8710)))
    )


@reference
def settling_grain() -> list[float]:
    return [
        brentq(lambda v: sphere_drag(v, 1e-3, 1000, 1e-3) - 1500 * G * 4 / 3 * pi * 1e-9, 0, 9, xtol=1e-15)
    ]


@reference
def raindrop() -> list[float]:
    (v,) = at(1, lambda t, v: [G - sphere_drag(abs(v), 1e-3, 1.2, 1.8e-5) / (4 / 3 * pi * 1e-6)], 0)
    return [-v, 1.2 * v * 2e-3 / 1.8e-5]


@reference
def redundant_cranks() -> list[float]:
    return at(5, lambda t, a, w: [w, -G * sin(a)], 0.3, 7)[:1]


@reference
def cart() -> list[float]:
    def x(t: Any, k: float, c: float) -> Any:
        w = sqrt(2 * k - c * c)
        return 0.1 * np.exp(-c * t) * (np.cos(w * t) + c / w * np.sin(w * t))

    times, measured = np.loadtxt(Path(__file__).parent / "fit/cart-plain.csv", delimiter=",", skiprows=1).T
    best, covariance = curve_fit(x, times, measured, (12, 0.3), xtol=1e-14, ftol=1e-14)
    return [*best, sqrt(covariance[0, 0])]


@reference
def bead_in_hoop() -> list[float]:
    t, a = 0.0, radians(80)
    while abs(sin(a)) > 0.1 * cos(a):
        s = -np.sign(a)
        t, (a, _) = integrate(
            lambda t, a, w, s=s: [w, -G / 0.5 * sin(a) - s * 0.1 * (G / 0.5 * cos(a) + w * w)],
            [a, 0],
            10,
            [lambda t, a, w, s=s: s * w],
            t,
        )
    return [t, a]


def stick_slip(force: Rates, slide: Rates, limit: float, belt: float, x: Any, end: float) -> Any:
    """Unit masses that start stuck on a belt. Sliding, each has the friction slide(speed)."""
    n, t = len(x), 0.0
    y, signs = np.r_[x, np.full(n, belt)], np.zeros(n)

    def rates(t: float, *y: float) -> Any:
        v = np.array(y[n:])
        return np.r_[v, abs(signs) * force(t, np.array(y[:n])) - signs * slide(signs * (v - belt))]

    def margins(t: float, *y: float) -> Any:
        return np.where(
            signs, signs * (np.array(y[n:]) - belt) + 1e-14, limit - abs(force(t, np.array(y[:n])))
        )

    while True:
        t, y = integrate(rates, y, end, [lambda t, *y: margins(t, *y).min()], t)
        if t == end:
            return y[:n]
        i = margins(t, *y).argmin()
        pull, y[n + i] = force(t, y[:n])[i], belt
        signs[i] = 0 if signs[i] and abs(pull) <= limit else np.sign(pull)


@reference
def belt() -> list[float]:
    return list(stick_slip(lambda t, x: -10 * x, lambda v: 0.3 * G, 0.5 * G, 0.2, [0], 100))


@reference
def stribeck() -> list[float]:
    return list(stick_slip(lambda t, x: -x, lambda v: 1 / (1 + 3 * v), 1, 0.2, [0], 50))


@reference
def train_of_blocks() -> list[float]:
    def pulls(t: float, x: Any) -> Any:
        return 40 * np.diff(np.r_[0.1 * t, x, x[-1]], 2)

    short, long = (stick_slip(pulls, lambda v: 1, 1.5, 0, np.zeros(n), 12) for n in (8, 200))
    return [short[0], short[-1], long[0]]


@reference
def ball_in_headwind() -> list[float]:
    def rates(t: float, x: float, y: float, u: float, v: float) -> list[float]:
        drag = 0.6 * 0.35 * 42e-4 / 0.145 * hypot(u + 5, v)
        return [u, v, -drag * (u + 5), -G - drag * v]

    start = [0, 1, 40 * cos(radians(35)), 40 * sin(radians(35))]
    t, landed = integrate(rates, start, 10, [lambda t, x, y, u, v: y])
    return [t, landed[0], integrate(rates, start, 10, [lambda t, x, y, u, v: v])[1][1]]


@reference
def beam_on_cylinder() -> list[float]:
    return at(
        5, lambda t, a, w: [w, -(0.09 * a * w * w + 0.3 * G * a * cos(a)) / (1 / 3 + 0.09 * a * a)], 0.6, 0
    )


@reference
def chain() -> list[float]:
    def last_angle(n: int, end: float) -> float:
        beyond = n - np.maximum.outer(np.arange(n), np.arange(n))

        def rates(t: float, *y: float) -> Any:
            q, w = np.array(y[:n]), np.array(y[n:])
            apart = np.subtract.outer(q, q)
            force = -(beyond * np.sin(apart)) @ w**2 - G * n * beyond.diagonal() * np.sin(q)
            return np.r_[w, np.linalg.solve(beyond * np.cos(apart), force) - 0.01 * w]

        return at(end, rates, *[0.5] * n, *[0] * n)[n - 1]

    return [last_angle(5, 10), last_angle(40, 0.5)]


@reference
def dc_motor() -> list[float]:
    w, i, charge = at(
        0.2, lambda t, w, i, q: [(0.05 * i - 1e-4 * w) / 2e-4, (12 - 2 * i - 0.05 * w) / 5e-3, i], 0, 0, 0
    )
    return [w * 30 / pi, i, charge]


@reference
def hardening_spring() -> list[float]:
    def rates(t: float, x: float, v: float) -> list[float]:
        return [v, (3 * cos(9 * t) - 100 * x - 4000 * x**3 - 0.8 * v) / 1.5]

    return [at(8, rates, x, 0)[0] for x in (0.05, 0.3)]


@reference
def heavy_top() -> list[float]:
    inertia, spin = 0.002 + 0.5 * 0.05**2, 0.1

    def rates(t: float, theta: float, phi: float, nod: float) -> list[float]:
        turn = spin * (cos(0.5) - cos(theta)) / (inertia * sin(theta) ** 2)
        return [nod, turn, sin(theta) * (turn**2 * cos(theta) + (0.025 * G - spin * turn) / inertia)]

    return at(2, rates, 0.5, 0, 0)[:2]


@reference
def relativistic_oscillator() -> list[float]:
    return at(7, lambda t, x, p: [p / hypot(1, p), -x], 2, 0)


@reference
def rod_ball_spring() -> list[float]:
    def rates(t: float, a: float, s: float, w: float, v: float) -> list[float]:
        turning = -(s * v * w + G * (1 + s / 2) * sin(a)) / (2 / 3 + s * s / 2)
        return [w, v, turning, s * w * w + G * cos(a) - 80 * (s - 0.4)]

    a = radians(40)
    return [-1.25 * G * sin(a), G / 2 * cos(a) - 4, *at(3, rates, a, 0.5, 0, 0)[:2]]


@reference
def shortening_pendulum() -> list[float]:
    return at(6, lambda t, a, w: [w, (0.2 * w - G * sin(a)) / (1 - t / 10)], 0.3, 0)


@reference
def spherical_pendulum() -> list[float]:
    p = 2 * sin(1) ** 2
    end = at(5, lambda t, a, phi, w: [w, p / sin(a) ** 2, p * p * cos(a) / sin(a) ** 3 - G * sin(a)], 1, 0, 0)
    return [*end[:2], p]


@reference
def stokes_pendulum() -> list[float]:
    a, w = at(4, lambda t, a, w: [w, G / 0.8 * sin(a) - 6 * pi * 0.9 * 0.02 / 0.3 * w], 0.2, 0)
    return [a, w, 0.3 * G * 0.8 * (cos(0.2) - cos(a)) - 0.3 * (0.8 * w) ** 2 / 2]


if __name__ == "__main__":
    for each in REFERENCES:
        print(each.__name__, *(f"{value:.12g}" for value in each()))
