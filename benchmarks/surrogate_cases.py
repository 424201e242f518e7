"""Problems for the surrogate benchmarks: closed-form engineering functions, and measured and CFD tables."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PI = np.pi


def otl(rb1, rb2, rf, rc1, rc2, beta):
    gain = beta * (rc2 + 9)
    base = 12 * rb2 / (rb1 + rb2) + 0.74
    return (base * gain + 11.35 * rf + 0.74 * rf * gain / rc1) / (gain + rf)


def borehole(rw, r, tu, hu, tl, hl, length, kw):
    log = np.log(r / rw)
    return 2 * PI * tu * (hu - hl) / (log * (1 + 2 * length * tu / (log * rw**2 * kw) + tu / tl))


def wing(area, fuel, aspect, sweep, q, taper, thickness, load, gross, paint):
    cos = np.cos(np.radians(sweep))
    shape = (aspect / cos**2) ** 0.6 * taper**0.04 * (100 * thickness / cos) ** -0.3
    return 0.036 * area**0.758 * fuel**0.0035 * q**0.006 * shape * (load * gross) ** 0.49 + area * paint


def piston(mass, area, v0, k, p0, ambient, t0):
    force = p0 * area + 19.62 * mass - k * v0 / area
    volume = area / (2 * k) * (np.sqrt(force**2 + 4 * k * p0 * v0 * ambient / t0) - force)
    return 2 * PI * np.sqrt(mass / (k + area**2 * p0 * v0 * ambient / (t0 * volume**2)))


def robot(*v):
    return np.abs((np.array(v[:4]) * np.exp(1j * np.cumsum(v[4:], axis=0))).sum(axis=0))


def friedman(a, b, c, d, e):
    return 10 * np.sin(PI * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e


def ishigami(a, b, c):
    return np.sin(a) * (1 + 0.1 * c**4) + 7 * np.sin(b) ** 2


def cantilever(width, thickness, modulus, fx, fy):
    return 4e6 / (modulus * width * thickness) * np.hypot(fy / thickness**2, fx / width**2)


def weld(h, length, t):
    direct, radius = 6000 / (2**0.5 * h * length), np.hypot(length, h + t) / 2
    torsion = 6000 * (14 + length / 2) * radius / (2**0.5 * h * length * (length**2 / 12 + (h + t) ** 2 / 4))
    return np.sqrt(direct**2 + torsion**2 + length * direct * torsion / radius)


def reducer(b, m, z, l1, l2, d1, d2):
    gears = 0.7854 * b * m**2 * (3.3333 * z**2 + 14.9334 * z - 43.0934)
    return gears - 1.508 * b * (d1**2 + d2**2) + 7.4777 * (d1**3 + d2**3) + 0.7854 * (l1 * d1**2 + l2 * d2**2)


def branin(a, b):
    return (b - 5.1 * a**2 / (4 * PI**2) + 5 * a / PI - 6) ** 2 + 10 * (1 - 1 / (8 * PI)) * np.cos(a) + 10


def brayton(ratio, hot, cold, compressor, turbine):
    tau = ratio ** (0.4 / 1.4)
    rise = cold * (tau - 1) / compressor
    return (turbine * hot * (1 - 1 / tau) - rise) / (hot - cold - rise)


# name: the function, its lower and upper bounds, and the rows to train on
FUNCTIONS = {
    "otl": (otl, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300], 25),
    "borehole": (
        borehole,
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045],
        40,
    ),
    "wing": (
        wing,
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
        50,
    ),
    "piston": (piston, [30, 0.005, 0.002, 1000, 9e4, 290, 340], [60, 0.02, 0.01, 5000, 1.1e5, 296, 360], 50),
    "robot": (robot, [0] * 8, [1] * 4 + [2 * PI] * 4, 100),
    "friedman": (friedman, [0] * 5, [1] * 5, 50),
    "ishigami": (ishigami, [-PI] * 3, [PI] * 3, 80),
    "cantilever": (cantilever, [2, 2, 2.5e7, 300, 800], [4, 4, 3.3e7, 700, 1200], 30),
    "weld": (weld, [0.2, 2, 4], [1, 8, 10], 25),
    "reducer": (reducer, [2.6, 0.7, 17, 7.3, 7.3, 2.9, 5], [3.6, 0.8, 28, 8.3, 8.3, 3.9, 5.5], 35),
    "branin": (branin, [-5, 0], [10, 15], 25),
    "brayton": (brayton, [5, 1200, 250, 0.78, 0.82], [25, 1800, 310, 0.92, 0.94], 40),
}

_BLADE = [
    *("span_pct_from_tip", "beta_in_deg", "mach_in", "incidence_deg", "diffusion_factor", "camber_deg", "stagger_deg"),
    *("solidity", "tmax_over_c", "tle_over_c", "tmax_pos_axial_frac", "mvdr", "reynolds"),
]
# table: its file and its inputs
_SOURCES = {
    "rotor37": ("tables/rotor37_cfd.csv", slice(0, 36)),
    "hydro": ("tables/axial_hydro_turbine_cfd.csv", slice(2, 32)),
    "yacht": ("tables/uci_yacht.csv", slice(0, 6)),
    "slump": ("tables/uci_concrete_slump.csv", slice(0, 7)),
    "power": ("tables/uci_power_plant.csv", slice(0, 4)),
    "naca65": ("cascades/naca65_cascade.csv", slice(1, 5)),
    "blades": ("compressors/blade_elements.csv", _BLADE),
}
# name: the table, the response, and the rows to train on
TABLES = {
    "rotor37-efficiency-100": ("rotor37", "out_c_isen_eff_tot2tot", 100),
    "rotor37-efficiency-400": ("rotor37", "out_c_isen_eff_tot2tot", 400),
    "rotor37-ratio-100": ("rotor37", "out_tot_pres_ratio", 100),
    "hydro-efficiency-150": ("hydro", "eta_n", 150),
    "yacht-100": ("yacht", "residuary_resistance", 100),
    "slump-strength-60": ("slump", "strength_mpa", 60),
    "power-200": ("power", "power_mw", 200),
    "naca65-turning-80": ("naca65", "turning_deg_derived", 80),
    "naca65-loss-150": ("naca65", "loss_derived", 150),
    "blades-loss-200": ("blades", "loss_coeff", 200),
    "blades-deviation-100": ("blades", "deviation_deg", 100),
    "rotor37-flow-200": ("rotor37", "out_mass_flow", 200),
    "hydro-head-80": ("hydro", "dH_n", 80),
    "slump-flow-60": ("slump", "flow_cm", 60),
    "yacht-50": ("yacht", "residuary_resistance", 50),
    "power-1000": ("power", "power_mw", 1000),
}


def table(name):
    """The inputs, and the whole table, without failed runs or repeated designs."""
    path, inputs = _SOURCES[name]
    if not (DATA / path).exists():
        raise SystemExit(f"{DATA / path} is absent; choose cases that are functions")
    rows = pd.read_csv(DATA / path)
    if name == "hydro":
        rows = rows[(rows["failed"] == 0) & ~rows["id"].isin([181, 317, 759, 770])]
    columns = list(rows.columns[inputs]) if isinstance(inputs, slice) else inputs
    rows = rows.dropna(subset=columns).drop_duplicates(columns)
    return rows[columns].to_numpy(float), rows


def split(name, seed, rows=None):
    """x and y to train on, then up to 1,000 other rows to test on."""
    rng = np.random.default_rng(seed)
    if name in FUNCTIONS:
        function, low, high, usual = FUNCTIONS[name]
        rows = rows or usual
        unit = np.vstack([qmc.LatinHypercube(len(low), rng=rng).random(rows), rng.random((1000, len(low)))])
        x = qmc.scale(unit, low, high)
        y = function(*x.T)
    else:
        source, response, usual = TABLES[name]
        rows = rows or usual
        x, frame = table(source)
        order = rng.permutation(np.flatnonzero(frame[response].notna()))[: rows + 1000]
        x, y = x[order], frame[response].to_numpy(float)[order]
    return x[:rows], y[:rows], x[rows:], y[rows:]
