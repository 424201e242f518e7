"""Measured blade elements, as the records that the solver gives to a closure."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from turbostudy.arrays import Floats, Mask
from turbostudy.errors import InputError, RunFailed, located
from turbostudy.physics.cascade.losses import diffusion_factor
from turbostudy.physics.cascade.sections import BladeSection, transition_from_stagger
from turbostudy.physics.columns import filled, first_known, optional, refuse_radians, required
from turbostudy.physics.compressor.blade_tables import LONGEST, inner_angle, metal_angles, usual_transition
from turbostudy.physics.compressor.correlations import section_records
from turbostudy.physics.compressor.grid import build_grid
from turbostudy.physics.compressor.machine import USUAL_CLEARANCE, USUAL_EDGE, Machine
from turbostudy.physics.compressor.records import ELEMENT, Records, as_floats
from turbostudy.physics.compressor.sweep import load_throat
from turbostudy.physics.gas import AIR, GAMMA, viscosity
from turbostudy.tables import Table, read_table

MOST_ELEMENTS = 5000
_FLOW_COLUMNS = ("beta_in_deg", "beta_out_deg", "vm_in_m_s", "vm_out_m_s", "mach_in", "deviation_deg", "loss_coeff")


@dataclass(frozen=True, eq=False)
class ElementData:
    """Each array has an entry an element. Those of one `family` are held out of training together."""

    elements: Records
    measured: Floats  # (elements, 2): deviation and loss
    family: Records
    row: Records  # the machine's name and the row's
    speed: Floats  # in per cent; NaN if not given

    def __len__(self) -> int:
        return len(self.elements)

    def subset(self, kept: Mask) -> ElementData:
        return ElementData(*(values[kept] for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence[ElementData]) -> ElementData:
        empty = cls(np.zeros(0, ELEMENT), np.zeros((0, 2)), np.zeros(0, str), np.zeros(0, str), np.zeros(0))
        return cls(*(np.concatenate([getattr(part, name) for part in (empty, *parts)]) for name in vars(empty)))


def machine_elements(machine: Machine) -> ElementData:
    """From the machine's measured_blade_elements_ROW.csv files, of which there may be none."""
    parts = []
    for row, sections in zip(machine.rows, build_grid(machine).tables, strict=True):
        if path := machine.tables.get(f"elements of {row.name}"):
            table = _complete(read_table(path))
            span = _span(table)
            elements = np.zeros(len(table), ELEMENT)
            for field, column in enumerate(as_floats(sections).T):
                as_floats(elements)[:, field] = np.interp(span, sections["span"], column)
            parts.append(_with_flow(elements, table, machine.family or machine.title, f"{machine.title}, {row.name}"))
    return ElementData.joined(parts)


def read_elements(path: str | Path) -> ElementData:
    """From one table that gives each element's geometry beside its flow. `stage` names its machine."""
    table = _complete(read_table(path))
    rotor = required(table, "is_rotor", -0.5, 1.5) > 0.5
    stages = np.array(table.texts("stage") if "stage" in table else [table.path.stem] * len(table))
    parts = []
    for stage, is_rotor in dict.fromkeys(zip(stages.tolist(), rotor.tolist(), strict=True)):
        part = table.subset((stages == stage) & (rotor == is_rotor))
        name = f"{stage}, {'rotor' if is_rotor else 'stator'}"
        family = part.texts("family")[0] if "family" in part else stage
        parts.append(_with_flow(_geometry(part, name, is_rotor), part, family or stage, name))
    return ElementData.joined(parts)


def _complete(table: Table) -> Table:
    """Without the lines in which a measurement is missing."""
    table = filled(table, *_FLOW_COLUMNS)
    if not 0 < len(table) <= MOST_ELEMENTS:
        raise InputError(f"{table.path}: has {len(table)} complete blade elements; give from 1 to {MOST_ELEMENTS:,}")
    return table


def _span(table: Table) -> Floats:
    """Each element's fraction of the span from the hub."""
    span = 1 - required(table, "span_pct_from_tip", -1e-9, 100 + 1e-9) / 100
    if 0 < np.ptp(span) <= 0.01 and span.min() >= 0.99:
        raise InputError(f"{table.path}: span_pct_from_tip never passes 1; give it in per cent, not as a fraction")
    if np.ptp(span) > 0 and np.polyfit(span, required(table, "r_in_m", 0, LONGEST), 1)[0] <= 0:
        raise InputError(f"{table.path}: r_in_m rises with span_pct_from_tip; measure span from the tip")
    return span


def _geometry(table: Table, name: str, rotor: bool) -> Records:
    """The sections are taken to be multiple circular arcs, and the walls to lie where span and radius point."""
    span = _span(table)
    if np.ptp(span) < 0.05:
        raise InputError(f"{table.path}: {name} is given at one span only; give at least two, to fix its height")
    (inlet, inlet_hub), (outlet, outlet_hub) = (
        np.polyfit(span, required(table, r, 0, LONGEST), 1) for r in ("r_in_m", "r_out_m")
    )
    if outlet <= 0:
        raise InputError(f"{table.path}: r_out_m of {name} rises with span_pct_from_tip; correct it")
    metal = metal_angles(table, rotor)
    solidity = required(table, "solidity", 0.1, 10)
    stagger = first_known(inner_angle(table, "stagger_deg", *metal), (metal[0] + metal[1]) / 2)
    joint, edge = (
        usual_transition(stagger, solidity),
        first_known(optional(table, "tle_over_c", -1e-12, 0.25), USUAL_EDGE),
    )
    columns = (
        *(*metal, solidity, required(table, "tmax_over_c", 0, 0.5), edge, edge),
        *(transition_from_stagger(*metal, stagger, joint), joint),
        np.clip(first_known(optional(table, "tmax_pos_axial_frac", 0, 1), 0.5), 0.1, 0.9),
    )
    distinct, which = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    contraction = outlet * (outlet + 2 * outlet_hub) / (inlet * (inlet + 2 * inlet_hub))
    with located(f"{table.path}, {name}"):
        try:
            sections = section_records([BladeSection("mca", *values) for values in distinct.tolist()], contraction)
        except RunFailed as failure:
            raise InputError(str(failure)) from None
    elements = np.zeros(len(table), ELEMENT)
    as_floats(elements)[:, : len(sections.dtype)] = as_floats(sections)[which.ravel()]
    height, tip = (inlet + outlet) / 2, inlet + inlet_hub
    elements["span"], elements["height"], elements["chord"] = span, height, required(table, "chord_m", 0, 2 * tip)
    clearance = first_known(optional(table, "tip_clearance_m", -1e-12, 0.15 * height), USUAL_CLEARANCE * tip)
    elements["rotor"], elements["number"], elements["gap"] = rotor, 2 - rotor, rotor * clearance / elements["height"]
    return elements


def _with_flow(e: Records, table: Table, family: str, row: str) -> ElementData:
    """`mvdr` and `reynolds` are worked out from the total states where the table lacks them."""
    e["beta1"], e["beta2"] = required(table, "beta_in_deg", -89, 89), required(table, "beta_out_deg", -89, 89)
    refuse_radians(table, {"beta_in_deg": e["beta1"], "beta_out_deg": e["beta2"]})
    e["mach1"] = required(table, "mach_in", 0, 2.5)
    vm = np.array([required(table, name, 0, 700) for name in ("vm_in_m_s", "vm_out_m_s")])
    r = np.array([required(table, name, 0, LONGEST) for name in ("r_in_m", "r_out_m")])
    beta = np.radians([e["beta1"], e["beta2"]])
    blade_speed = e["rotor"] * required(table, "rpm", 0) * np.pi / 30 * r
    w, swirl = vm / np.cos(beta), vm * np.tan(beta) - blade_speed
    e["velocity_ratio"], e["speed_ratio"] = vm[1] / vm[0], w[1] / w[0]
    readings = np.array(table.texts("reading" if "reading" in table else "rpm"))
    for reading in np.unique(readings):
        order = np.flatnonzero(readings == reading)[np.argsort(e["span"][readings == reading])]
        across = np.interp(np.linspace(0, 1, 21), e["span"][order], e["velocity_ratio"][order])
        e["row_velocity_ratio"][order] = across.mean()
    e["swirl_change"] = (r[0] * swirl[0] - r[1] * swirl[1]) / (r.mean(axis=0) * w[0])
    e["diffusion"] = list(map(diffusion_factor, e["speed_ratio"], e["swirl_change"], e["solidity"], strict=True))
    cp, exponent = GAMMA / (GAMMA - 1) * AIR.constant, GAMMA / (GAMMA - 1)
    t1 = (w[0] / e["mach1"]) ** 2 / (GAMMA * AIR.constant)
    totals = t1 + w[0] ** 2 / (2 * cp) + (blade_speed**2 - blade_speed[0] ** 2) / (2 * cp)
    t2 = totals[1] - w[1] ** 2 / (2 * cp)
    if not (sound := (t1 > 100) & (t2 > 100) & (t1 < 1500)).all():
        raise InputError(
            f"{table.path}, row {table.lines[sound.argmin()]}: its velocities, angles, mach_in and rpm imply "
            f"{t1[sound.argmin()]:.0f} K at inlet and {t2[sound.argmin()]:.0f} K at exit; check their units, and give "
            "angles and mach_in relative to the row"
        )
    e["mach2"] = w[1] / np.sqrt(GAMMA * AIR.constant * t2)
    measured = np.column_stack([required(table, "deviation_deg", -45, 60), required(table, "loss_coeff", -0.5, 1.5)])
    _check_signs(e, table, measured[:, 0], row)
    recovery = 1 - measured[:, 1] * (totals[0] ** exponent - t1**exponent) / totals[1] ** exponent
    e["mvdr"] = first_known(optional(table, "mvdr", 0, 5), e["velocity_ratio"] * recovery * (t2 / t1) ** (exponent - 1))
    e["reynolds"] = optional(table, "reynolds")
    if not (e["reynolds"] > 0).all():
        p1 = required(table, "pt_in_Pa", 0) * (t1 / required(table, "tt_in_K", 0)) ** exponent
        e["reynolds"] = p1 / (AIR.constant * t1) * w[0] * e["chord"] / [viscosity(t) for t in t1]
    for element, heating in zip(e, totals[1] / totals[0], strict=True):
        load_throat(element, 1.005 if element["rotor"] else 1.035, 1.1, heating)  # usual discharge over open area
    return ElementData(e, measured, np.full(len(e), family), np.full(len(e), row), optional(table, "speed_line_pct"))


def _check_signs(e: Records, table: Table, deviation: Floats, row: str) -> None:
    incidence, mismatch = np.median([e["beta1"] - e["metal_in"], e["beta2"] - e["metal_out"] - deviation], axis=1)
    if abs(incidence) > 30 or abs(mismatch) > 5:
        raise InputError(
            f"{table.path}: in {row}, beta_in_deg is typically {incidence:+.0f}° from the metal angle, and "
            f"beta_out_deg {mismatch:+.0f}° from the metal angle plus deviation_deg; give flow angles relative to the "
            "row, signed as its metal angles are"
        )
