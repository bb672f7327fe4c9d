"""Writes the .csv files here: synthetic measurements, made without qdot, with seeded noise."""

import math
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path

FOLDER = Path(__file__).parent
GRAVITY = 9.81


def coast_down() -> list[str]:
    """v' = -a - b v^2 has the solution v = sqrt(a/b) tan(phase - sqrt(a b) t), until the car stops."""
    a, b = 0.012 * GRAVITY, 1.2 * 0.31 * 2.2 / (2 * 1400)
    phase = math.atan(104 / 3.6 * math.sqrt(b / a))
    noise = random.Random(1)
    lines = ["Synthetic data: crr = 0.012 and cd = 0.31 with noise of 0.3 km/h;", "Time [s];Speed [km/h]"]
    for t in range(0, 181, 2):
        speed = math.sqrt(a / b) * math.tan(max(phase - math.sqrt(a * b) * t, 0))
        lines.append(f"{t};{3.6 * speed + noise.gauss(0, 0.3):.1f}".replace(".", ","))
    return lines


def runge_kutta_step(rate: Callable[[complex], complex], state: complex, h: float) -> complex:
    k1 = rate(state)
    k2 = rate(state + h / 2 * k1)
    k3 = rate(state + h / 2 * k2)
    k4 = rate(state + h * k3)
    return state + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def swing_rate(state: complex) -> complex:
    """The angle and its rate are the real and imaginary parts."""
    mass, length, b, c = 0.05, 0.62, 0.0004, 0.0015
    angle, rate = state.real, state.imag
    drag = (b + c * length * abs(rate)) * rate / mass
    return complex(rate, -GRAVITY / length * math.sin(angle) - drag)


def swing() -> list[str]:
    """By the classical Runge-Kutta method, with 100 steps to a frame."""
    noise = random.Random(2)
    lines = [
        "# Synthetic data: l = 0.62 m, b = 0.0004 N s/m, c = 0.0015 kg/m, from 35 deg; noise of 0.2 deg",
        "t (s),angle (deg)",
    ]
    state, h = complex(math.radians(35)), 1 / 1000
    for frame in range(401):
        lines.append(f"{frame / 10:.1f},{math.degrees(state.real) + noise.gauss(0, 0.2):.2f}")
        for _ in range(100):
            state = runge_kutta_step(swing_rate, state, h)
    return lines


def pivot_rate(direction: float, state: complex) -> complex:
    """A pendulum of 1 m with drag, and dry friction at its pivot against the direction of the swing."""
    mass, c, brake = 0.5, 0.04, 0.06
    angle, rate = state.real, state.imag
    return complex(rate, -GRAVITY * math.sin(angle) - (c * rate + brake * direction) / mass)


def pivot() -> list[str]:
    """At each turning point it sets off the other way, unless friction would turn it round at once."""
    noise = random.Random(3)
    lines = [
        "# Synthetic data: c = 0.04 N s/m, brake = 0.06 N m, from 40 deg; noise of 0.2 deg",
        "t (s),angle (deg)",
    ]
    state, direction, h = complex(math.radians(40)), -1.0, 1 / 10000
    for frame in range(251):
        lines.append(f"{frame / 10:.1f},{math.degrees(state.real) + noise.gauss(0, 0.2):.2f}")
        for _ in range(1000):
            moved = runge_kutta_step(partial(pivot_rate, direction), state, h)
            if moved.imag * direction > 0:
                state = moved
            else:
                state, direction = complex(state.real), -direction
    return lines


if __name__ == "__main__":
    (FOLDER / "coast_down.csv").write_text("\n".join(coast_down()) + "\n")
    (FOLDER / "swing.csv").write_text("\n".join(swing()) + "\n")
    (FOLDER / "pivot.csv").write_text("\n".join(pivot()) + "\n")
