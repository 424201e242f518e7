"""A converged operating point."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.physics.cascade.losses import MOST_LOSS
from turbostudy.physics.compressor.grid import Grid
from turbostudy.physics.compressor.iteration import TOLERANCE, Iteration
from turbostudy.physics.compressor.records import Records
from turbostudy.physics.gas import AIR, adiabatic_efficiency, pressure, sound_speed_squared, temperature


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """The flow through a compressor at one speed and throttle.

    Flow and speed are corrected to 288.15 K and 101325 Pa. Ratios are total to total, inlet to exit.
    """

    rpm: float
    mass_flow: float  # kg/s, at the inlet
    pressure_ratio: float
    temperature_ratio: float
    grid: Grid
    nodes: Records  # (stations, streamlines)
    elements: Records  # (rows, streamlines)
    deviation: Floats  # (rows, streamlines)
    loss: Floats
    excess_entropy: Floats  # a row: what back pressure adds to a choked one, over R
    weights: Floats  # the share of the flow that each streamline stands for
    state: Floats  # from which a nearby point can start
    sweeps: int

    @classmethod
    def of(cls, solved: Iteration) -> OperatingPoint:
        heating, compression = solved.totals()
        deviation, loss = np.moveaxis(solved.state.closure, -1, 0).copy()
        return cls(
            *(solved.rpm, math.exp(solved.state.flows[0]), compression, heating, solved.grid, solved.nodes),
            *(solved.elements, deviation, loss, np.where(solved.excess > 5 * TOLERANCE, solved.excess, 0.0)),
            *(solved.weights, solved.state.vector, solved.sweeps),
        )

    def __repr__(self) -> str:
        return (
            f"OperatingPoint({self.rpm:.0f} rpm, {self.mass_flow:.5g} kg/s, pressure ratio {self.pressure_ratio:.4f}, "
            f"efficiency {self.efficiency:.4f})"
        )

    @property
    def efficiency(self) -> float:
        """Adiabatic, of the flow delivered."""
        return adiabatic_efficiency(self.pressure_ratio, self.temperature_ratio)

    @property
    def throttle(self) -> float:
        """ṁ√TR/PR, in kg/s."""
        return self.mass_flow * math.sqrt(self.temperature_ratio) / self.pressure_ratio

    @property
    def choked_rows(self) -> list[str]:
        return [name for name, excess in zip(self.grid.names, self.excess_entropy, strict=True) if excess > 0]

    @property
    def capped_rows(self) -> list[str]:
        """Those in which some element's loss is held at its cap."""
        return [name for name, loss in zip(self.grid.names, self.loss, strict=True) if loss.max() > MOST_LOSS - 1e-3]

    @cached_property
    def total_pressure(self) -> Floats:
        """(stations, streamlines), in Pa."""
        totals = [pressure(AIR, temperature(AIR, node["h0"]), node["entropy"]) for node in self.nodes.ravel()]
        return np.reshape(totals, self.nodes.shape)

    @cached_property
    def mach(self) -> Floats:
        """(stations, streamlines): relative to the rotor on its edges, and absolute elsewhere."""
        frame = np.zeros(len(self.nodes))
        for row in self.grid.rows:
            frame[row["edge"] - 1 : row["edge"] + 1] = row["speed"] * self.rpm * math.pi / 30
        sound = np.reshape([sound_speed_squared(AIR, t) for t in self.nodes["t"].ravel()], self.nodes.shape)
        return np.hypot(self.nodes["vm"], self.nodes["vt"] - frame[:, None] * self.nodes["r"]) / np.sqrt(sound)

    def profiles(self) -> pd.DataFrame:
        """A line a blade element. Angles are in the row's frame, signed so that camber is positive."""

        edges, e = self.grid.rows["edge"], self.elements
        columns = {
            "row": np.repeat(self.grid.names, e.shape[1]),
            "span_pct_from_tip": 100 * (1 - e["span"]),
            "r_in_m": self.nodes["r"][edges - 1],
            "r_out_m": self.nodes["r"][edges],
            "beta_in_deg": e["beta1"],
            "beta_out_deg": e["beta2"],
            "vm_in_m_s": self.nodes["vm"][edges - 1],
            "vm_out_m_s": self.nodes["vm"][edges],
            "mach_in": e["mach1"],
            "pt_ratio": self.total_pressure[edges] / self.total_pressure[edges - 1],
            "incidence_deg": e["beta1"] - e["metal_in"],
            "diffusion_factor": e["diffusion"],
            "deviation_deg": self.deviation,
            "loss_coeff": self.loss,
            "flow_over_choke": e["choke"],
        }
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})
