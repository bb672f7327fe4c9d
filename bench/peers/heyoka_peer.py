"""heyoka: Taylor integrators compiled with LLVM."""

import harness as h  # first: starts the import clock

# isort: split
from collections.abc import Callable
from functools import partial

import heyoka as hy
import numpy as np

hy.set_nthreads(1)

Terms = list[hy.expression]
System = list[tuple[hy.expression, hy.expression]]


def variables(prefix: str, n: int) -> Terms:
    return [hy.expression(f"{prefix}{i}") for i in range(n)]


def ldl_solve(lower: list[Terms], rhs: Terms) -> Terms:
    """Solve a symmetric positive definite system given by its lower triangle."""

    def less_dot(value: hy.expression, left: Terms, right: Terms) -> hy.expression:
        products = [a * b for a, b in zip(left, right, strict=False)]
        return value - hy.sum(products) if products else value

    factor: list[Terms] = []
    pivots: Terms = []
    x: Terms = []
    for row, value in zip(lower, rhs, strict=False):
        scaled: Terms = []  # this row of L D
        for entry, earlier in zip(row, factor, strict=False):
            scaled.append(less_dot(entry, scaled, earlier))
        factor.append([entry / pivot for entry, pivot in zip(scaled, pivots, strict=False)])
        pivots.append(less_dot(row[-1], scaled, factor[-1]))
        x.append(less_dot(value, factor[-1], x))
    for i in reversed(range(len(x))):
        x[i] = less_dot(x[i] / pivots[i], [row[i] for row in factor[i + 1 :]], x[i + 1 :])
    return x


def mass_matrix_system(n: int) -> System:
    """Hand-derived mass matrix. With unit masses the drag reduces to -CHAIN_DRAG * w."""
    q, w = variables("q", n), variables("w", n)
    mass = [
        [(n - i) * hy.cos(q[i] - q[j]) for j in range(i)] + [hy.expression(float(n - i))] for i in range(n)
    ]
    terms = [[-h.GRAVITY * n * (n - i) * hy.sin(q[i])] for i in range(n)]
    for i in range(n):
        for j in range(i):
            coupling = (n - i) * hy.sin(q[i] - q[j])
            terms[i].append(-coupling * w[j] ** 2)
            terms[j].append(coupling * w[i] ** 2)
    undamped = ldl_solve(mass, [hy.sum(row) for row in terms])
    return list(
        zip(q + w, w + [a - h.CHAIN_DRAG * rate for a, rate in zip(undamped, w, strict=False)], strict=False)
    )


def lagrangian_system(n: int) -> System:
    """heyoka's own derivation, from the velocities and heights of the masses."""
    q, w = variables("q", n), variables("w", n)
    vx = vy = y = speed_squares = heights = hy.expression(0.0)
    for angle, rate in zip(q, w, strict=False):
        dx, dy = hy.sin(angle) * (1 / n), hy.cos(angle) * (1 / n)
        vx, vy, y = vx + dy * rate, vy + dx * rate, y - dy
        speed_squares += vx**2 + vy**2
        heights += y
    lagrangian = 0.5 * speed_squares - h.GRAVITY * heights
    # lagrangian() rejects a dissipation function that depends on q, so the drag is added by hand.
    undamped: System = hy.lagrangian(lagrangian, q, w)
    return undamped[:n] + [(rate, a - h.CHAIN_DRAG * rate) for rate, a in undamped[n:]]


def tension_system(n: int, real: type = float) -> System:
    """Hand-derived O(n) form that only fits a chain: a tridiagonal solve for the rod tensions."""
    q, w = variables("q", n), variables("w", n)
    gravity, drag = real(str(h.GRAVITY)) * n, real(str(h.CHAIN_DRAG))
    bends = [upper - lower for lower, upper in zip(q, q[1:], strict=False)]
    pivots, loads, ratios = [hy.expression(1.0)], [w[0] ** 2 + gravity * hy.cos(q[0])], []
    for bend, rate in zip(bends, w[1:], strict=False):
        ratios.append(hy.cos(bend) / pivots[-1])
        pivots.append(2.0 - ratios[-1] * hy.cos(bend))
        loads.append(rate**2 + ratios[-1] * loads[-1])
    tensions = [load / pivot for load, pivot in zip(loads, pivots, strict=False)]
    accelerations = [-drag * rate for rate in w]
    accelerations[0] -= gravity * hy.sin(q[0])
    for i in reversed(range(n - 1)):
        tensions[i] += ratios[i] * tensions[i + 1]
        accelerations[i] += tensions[i + 1] * hy.sin(bends[i])
        accelerations[i + 1] -= tensions[i] * hy.sin(bends[i])
    return list(zip(q + w, w + accelerations, strict=False))


def chain(derive: Callable[[int], System], compact: bool, n: int, tol: float) -> h.Solver:
    start = np.repeat([h.CHAIN_ANGLE, 0.0], n)
    integrator = hy.taylor_adaptive(derive(n), start, tol=tol, compact_mode=compact)

    def solve() -> h.Array:
        integrator.time, integrator.state[:] = 0.0, start
        integrator.propagate_until(h.CHAIN_END)
        return integrator.state

    return solve


def ensemble(derive: Callable[[int], System], n: int, tol: float) -> h.Solver:
    width = hy.recommended_simd_size()
    batches = np.linspace(*h.ENSEMBLE_ANGLES).reshape(-1, width)
    start = np.zeros((2 * n, width))
    start[:n] = h.CHAIN_ANGLE
    integrator = hy.taylor_adaptive_batch(derive(n), start, tol=tol)

    def solve() -> h.Array:
        ends = np.empty((len(batches), 2 * n, width))
        state = integrator.state
        for first, end in zip(batches, ends, strict=False):
            integrator.set_time(0.0)
            state[:] = start
            state[0] = first
            integrator.propagate_until(h.CHAIN_END)
            end[:] = state
        return ends.transpose(0, 2, 1)

    return solve


def belt(_: int, tol: float) -> h.Solver:
    """Event switching. Here the block never overtakes the belt and always sticks again."""
    x, v = hy.make_vars("x", "v")
    slipping = hy.par[0]  # 0 or 1
    spring = h.BELT_STIFFNESS * x
    phase_ends = slipping * (v - h.BELT_SPEED) + (1.0 - slipping) * (spring - h.BELT_STATIC)

    def switch_phase(integrator: hy.taylor_adaptive_dbl, _: int) -> bool:
        integrator.pars[0] = 1.0 - integrator.pars[0]
        integrator.state[1] = h.BELT_SPEED
        return True

    event = hy.t_event(phase_ends, callback=switch_phase, direction=hy.event_direction.positive)
    system = [(x, v), (v, slipping * (h.BELT_KINETIC - spring))]
    start = [0.0, h.BELT_SPEED]
    integrator = hy.taylor_adaptive(system, start, tol=tol, t_events=[event])

    def solve() -> h.Array:
        integrator.time, integrator.state[:], integrator.pars[0] = 0.0, start, 0.0
        integrator.reset_cooldowns()
        integrator.propagate_until(h.BELT_END)
        return integrator.state

    return solve


def reference_chain(n: int, _: float) -> h.Solver:
    """In extended precision."""
    real = np.longdouble
    start = np.repeat([h.CHAIN_ANGLE, 0.0], n).astype(real)
    integrator = hy.taylor_adaptive(tension_system(n, real), start, fp_type=real, compact_mode=True)
    integrator.propagate_until(real(h.CHAIN_END))
    return lambda: integrator.state


if __name__ == "__main__":
    h.main(
        {
            "chain": partial(chain, mass_matrix_system, True),
            "chain-unrolled": partial(chain, mass_matrix_system, False),
            "chain-lagrangian": partial(chain, lagrangian_system, True),
            "chain-tension": partial(chain, tension_system, True),
            "chain-tension-unrolled": partial(chain, tension_system, False),
            "chain-reference": reference_chain,
            "ensemble": partial(ensemble, mass_matrix_system),
            "ensemble-tension": partial(ensemble, tension_system),
            "belt": belt,
        }
    )
