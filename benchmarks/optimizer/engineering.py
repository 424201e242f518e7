"""Simulated design problems with what textbook functions lack: 10 to 24 variables, whole numbers, held values,
kinks, regions where the solver fails, mesh noise and runs that converge to a wrong answer.

Each function takes (designs, variables) and returns its costs, its limits (met at or below 0) and where it fails.
"""

import numpy as np
from pymoo.core.problem import Problem


class Simulation(Problem):
    """`noise` is each cost's standard deviation; a share `wrong` of the runs is out by fifty times that.

    Both are fixed by the design, as a mesh's error is. Optimisers see them, and are scored without them.
    """

    def __init__(self, function, low, high, whole=(), noise=0.0, wrong=0.0):
        self.function, self.whole, self.noise, self.wrong = function, list(whole), np.array(noise), wrong
        low, high = np.array(low, float), np.array(high, float)
        costs, limits, _ = function((low + high)[None] / 2)
        super().__init__(n_var=len(low), n_obj=len(costs), n_ieq_constr=len(limits), xl=low, xu=high)

    def _evaluate(self, x, out, exact=False):
        x = x.astype(float)
        x[:, self.whole] = x[:, self.whole].round()
        costs, limits, fails = self.function(x)
        costs = np.column_stack(costs)
        if self.noise.any() and not exact:
            draws = [np.random.default_rng(row.view(np.uint64)) for row in np.ascontiguousarray(x)]
            costs += self.noise * [each.normal(size=self.n_obj) + 50 * (each.random() < self.wrong) for each in draws]
        out["F"] = np.where(np.reshape(fails, (-1, 1)), np.inf, costs)
        if limits:
            out["G"] = np.where(np.reshape(fails, (-1, 1)), np.inf, np.column_stack(limits))


def ten_bar(areas):
    """The ten-bar truss (inches and kips): mass against the largest deflection, within a stress."""
    nodes = 360.0 * np.array([[2, 1], [2, 0], [1, 1], [1, 0], [0, 1], [0, 0]])
    bars = np.array([[4, 2], [2, 0], [5, 3], [3, 1], [2, 3], [0, 1], [4, 3], [5, 2], [2, 1], [3, 0]])
    along = nodes[bars[:, 1]] - nodes[bars[:, 0]]
    lengths = np.linalg.norm(along, axis=1)
    joins = np.eye(6)[bars[:, 1]] - np.eye(6)[bars[:, 0]]
    strain = (joins[:, :4, None] * along[:, None]).reshape(10, 8) / lengths[:, None] ** 2
    stiffness = np.einsum("nb,bi,bj->nij", 1e4 * areas * lengths, strain, strain)
    moves = np.linalg.solve(stiffness, np.array([0, 0, 0, -100.0, 0, 0, 0, -100]))
    return [0.1 * areas @ lengths, np.abs(moves).max(axis=1)], [np.abs(1e4 * moves @ strain.T).max(axis=1) - 25], False


def cantilever(x):
    """A beam of five steps (cm and N): the least volume within a stress, a deflection and a slenderness."""
    widths, heights, arms = x[:, :5], x[:, 5:], np.arange(500.0, 0, -100)
    stress = 6 * 5e4 * arms / (widths * heights**2)
    deflection = (5e4 / 2e7 * (arms**3 - (arms - 100) ** 3) / 3 / (widths * heights**3 / 12)).sum(axis=1)
    limits = [stress.max(axis=1) / 14e3 - 1, deflection / 2.7 - 1, (heights / widths).max(axis=1) / 20 - 1]
    return [(widths * heights).sum(axis=1) / 650], limits, False


def diffuser(x):
    """The wall angles of a duct, for the least loss. The flow separates, and the run fails, just past the best."""
    angles = np.radians(x)
    radius = 1 + np.cumsum(0.25 * np.tan(angles), axis=1)
    head = radius**-4.0
    layer = 0.02 * np.cumsum(1 / head, axis=1) * head**0.5
    friction = 0.004 * (head / radius).sum(axis=1) + 0.6 * (head[:, 1:] * np.diff(angles, axis=1) ** 2).sum(axis=1)
    loss = head[:, -1] + friction + 0.8 * (head * angles**2).sum(axis=1)
    return [loss], [], (layer * (angles + np.roll(angles, 1, axis=1)))[:, 1:].max(axis=1) > 0.125


def stages(x):
    """Four compressor stages: loss against the worst stage's diffusion, at a held pressure ratio."""
    work, flow, solidity = x[:, :4], x[:, 4:8], x[:, 8:] / 30
    inlet, outlet = np.hypot(flow, (1 + work) / 2), np.hypot(flow, (1 - work) / 2)
    diffusion = 1 - outlet / inlet + work / (2 * solidity * inlet)
    mach = inlet * np.array([1.0, 0.94, 0.89, 0.85])
    wake = (0.006 + 0.0006 * np.exp(7 * diffusion)) * 2 * solidity * outlet / flow + 0.02 * work / flow**2
    shock = 1.5 * np.maximum(mach + 0.2 * work / solidity - 0.85, 0) ** 2
    lost = (wake + shock) * inlet**2 + 0.3 * np.diff(flow, axis=1, prepend=0.55) ** 2
    efficiency = 1 - lost.sum(axis=1) / (work + lost).sum(axis=1)
    ratio = (1 + 0.33 * efficiency * work.sum(axis=1)) ** 3.5
    worst = diffusion.max(axis=1)
    return [1 - efficiency, worst], [ratio / 3.1 - 1.01, 0.99 - ratio / 3.1], worst > 0.62


def exchanger(x):
    """A shell-and-tube heat exchanger: its price against its pumping power, at a duty."""
    bore, wall, length, pitch, cut, fins, rough, passes, baffles, rows = x.T
    tubes, outer = 0.8 * rows**2, bore + 2 * wall
    speed = 0.004 * passes / (tubes * np.pi / 4 * bore**2)
    reynolds = speed * bore / 1.5e-6
    turbulent = 0.023 * reynolds**0.8 * 2.2 * (1 + 0.6 * rough)
    laminar = 1.86 * (10 * reynolds * bore / length) ** (1 / 3)
    inner = 0.6 / bore * np.maximum(laminar, turbulent * np.tanh(reynolds / 3e3) ** 4)
    drag = np.maximum(64 / reynolds, 0.316 * reynolds**-0.25 * (1 + 2 * rough**2))
    cross = 0.006 / (rows * outer * (pitch - 1) * length / (baffles + 1))
    shell = 0.6 / outer * 0.6 * (cross * outer / 1e-6) ** 0.55 * (1 - 4 * (cut - 0.25) ** 2) * (1 + fins) ** 0.7
    area = tubes * np.pi * outer * length
    units = area / (outer / bore / inner + wall / 16 + 1 / shell + 2e-4) / 16e3
    pumping = 2 * speed**2 * passes * (drag * length / bore + 2.5)
    pumping += 3 * cross**2 * rows * (baffles + 1) * (1 + fins) * 0.1 / cut
    price = area**0.8 * (wall / 1e-3) ** 0.5 * (1 + 0.4 * fins + 0.1 * rough)
    price += 8 * rows * outer * pitch * (length + 0.1 * baffles)
    limits = [0.7 - units / (1 + units), bore / wall / 18 - 1]
    return [np.log(price), np.log(pumping)], limits, cross * length / (baffles + 1) / outer > 25


def disc(thickness):
    """The lightest turbine disc within a stress, by rings of constant thickness (mm, MPa)."""
    radii, poisson, spin = np.linspace(40, 280, 17), 0.3, 8.2e-9 * 1150.0**2
    middle, width = (radii[1:] + radii[:-1]) / 2, np.diff(radii)
    ends = np.eye(17)[1:], np.eye(17)[:-1]
    strain = np.stack([(ends[0] - ends[1]) / width[:, None], (ends[0] + ends[1]) / 2 / middle[:, None]], axis=1)
    stress = np.array([[1, poisson], [poisson, 1]]) / (1 - poisson**2) @ strain
    volume = thickness * middle * width
    load = (volume * spin * middle) @ (ends[0] + ends[1]) / 2 + 2500 * radii[-1] * np.eye(17)[-1]
    stiffness = np.tensordot(volume, np.einsum("rki,rkj->rij", strain, stress), 1)
    radial, hoop = np.einsum("rki,ni->knr", stress, np.linalg.solve(stiffness, load[..., None])[..., 0])
    mises = np.sqrt(radial**2 - radial * hoop + hoop**2).max(axis=1)
    return [2 * np.pi * 8.2e-6 * volume.sum(axis=1)], [mises / 750 - 1], False


def wing(x):
    """Chords and twists along a lifting line: drag against root bending, at a least lift. A stalled wing fails."""
    chord, twist = x[:, :12], np.radians(x[:, 12:])
    angle, order = (np.arange(12) + 1) * np.pi / 24, 2 * np.arange(12) + 1
    waves, strip = np.sin(np.outer(angle, order)), np.sin(angle) * np.pi / 24 * np.append(np.ones(11), 0.5)
    system = waves * (20 / np.pi / chord[:, :, None] + order / np.sin(angle)[:, None])
    series = np.linalg.solve(system, twist[..., None])[..., 0]
    circulation = 20 * series @ waves.T
    section = 2 * circulation / chord
    drag = 10 * np.pi * series**2 @ order + (chord * (0.007 + 0.008 * section**2)) @ strip
    lift, bending = 2 * circulation @ strip, 2 * circulation @ (strip * np.cos(angle))
    return [drag, bending], [1 - lift / 0.45], section.max(axis=1) > 0.95


def shaft(x):
    """The diameters of a shaft with two discs: its mass against how near a critical speed comes to the running one."""
    diameter, bearings = x[:, :10] / 1e3, 10 ** x[:, 10:]
    curvature = np.diff(np.eye(12), 2, axis=0) / 0.1**2
    stiffness = np.einsum("ns,si,sj->nij", 2.1e11 * np.pi / 64 * diameter**4 * 0.1, curvature, curvature)
    stiffness[:, [1, 9], [1, 9]] += bearings
    own = 7850 * np.pi / 4 * diameter**2 * 0.1
    root = np.sqrt(np.pad(own, ((0, 0), (1, 1))) + np.array([1, 0, 0, 0, 25, 0, 0, 0, 0, 0, 0, 12]))
    critical = np.sqrt(np.linalg.eigvalsh(stiffness / root[:, None] / root[:, :, None]))
    sag = np.abs(np.linalg.solve(stiffness, 9.81 * root[..., None] ** 2)).max(axis=(1, 2))
    return [own.sum(axis=1), -np.abs(critical / 1100 - 1).min(axis=1)], [sag / 2e-4 - 1], False


DEVELOPMENT = {
    "ten_bar": lambda: Simulation(ten_bar, [1] * 10, [35] * 10),
    "cantilever": lambda: Simulation(cantilever, [1] * 5 + [30] * 5, [5] * 5 + [65] * 5, whole=[0, 5, 6]),
    "diffuser": lambda: Simulation(diffuser, [0] * 20, [10] * 20, noise=3e-4),
    "stages": lambda: Simulation(
        stages, [0.22] * 4 + [0.4] * 4 + [25] * 4, [0.45] * 4 + [0.7] * 4 + [55] * 4, range(8, 12), [2e-4, 5e-4], 0.04
    ),
}
UNSEEN = {
    "exchanger": lambda: Simulation(
        exchanger,
        [0.008, 6e-4, 1.5, 1.2, 0.15, 0, 0, 1, 4, 10],
        [0.025, 2e-3, 6, 1.8, 0.45, 2, 1, 6, 20, 30],
        whole=[7, 8, 9],
        noise=[0.002, 0.01],
        wrong=0.04,
    ),
    "disc": lambda: Simulation(disc, [8] * 16, [80] * 16, noise=0.02),
    "wing": lambda: Simulation(wing, [0.4] * 12 + [0] * 12, [1.6] * 12 + [10] * 12, noise=[1e-5, 1e-4]),
    "shaft": lambda: Simulation(shaft, [30] * 10 + [6.5] * 2, [90] * 10 + [8.5] * 2),
}
