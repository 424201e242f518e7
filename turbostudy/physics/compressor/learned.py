"""Surrogates in place of the correlations, as in "Surrogate Models for Performance Prediction of Axial Compressors
Using through-Flow Approach": 13 inputs, Morris screening on a Kriging model, then SVR or GPR tuned by TPE.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.physics.cascade.losses import diffusion_factor
from turbostudy.physics.compressor.closure import FROZEN
from turbostudy.physics.compressor.element_tables import ElementData
from turbostudy.physics.compressor.records import Records
from turbostudy.physics.gas import GAMMA
from turbostudy.surrogates import GaussianProcess, Screened, SupportVector, Tuned
from turbostudy.surrogates.base import record_of

INPUTS = ("SPAN", "STAGGER", "SOLIDITY", "T/C", "A/C", "CAM", "LER/C", "INC", "B1", "M1", "DF", "MVDR", "REYNOLD")
TARGETS = ("deviation", "loss")
FEWEST_ELEMENTS = 20


def inputs_of(e: Records) -> Floats:
    """(elements, 13), in the order of `INPUTS`.

    DF and MVDR are those of the row's mean Vm2/Vm1 with Carter's deviation and no loss. The paper takes them from the
    element's exit flow, but they then determine deviation and loss exactly: a good fit learns that identity, and
    returns whatever the iteration last gave it.
    """
    beta1, beta2, usual = np.radians([e["beta1"], e["beta2"], e["metal_out"] + e["carter"]])
    meridional = e["row_velocity_ratio"] * np.cos(beta1)
    speed_ratio = meridional / np.cos(usual)
    swirl_change = e["swirl_change"] + e["speed_ratio"] * np.sin(beta2) - meridional * np.tan(usual)
    diffusion = diffusion_factor.py_func(speed_ratio, swirl_change, e["solidity"])  # type: ignore[attr-defined]
    heating = np.maximum(1 + 0.5 * (GAMMA - 1) * e["mach1"] ** 2 * (1 - speed_ratio**2), 0.1)
    mvdr = e["row_velocity_ratio"] * heating ** (1 / (GAMMA - 1))
    geometry = (e["span"], e["stagger"], e["solidity"], e["thickness"], e["thickness_position"])
    blade = (e["metal_in"] - e["metal_out"], e["leading_edge"], e["beta1"] - e["metal_in"])
    return np.column_stack([*geometry, *blade, e["beta1"], e["mach1"], diffusion, mvdr, e["reynolds"]])


@dataclass(frozen=True, eq=False)
class Learned:
    """Inputs are held within the range of the training data, between `low` and `high`."""

    name: str
    model: Any  # a fitted surrogate of `TARGETS`
    low: Floats
    high: Floats
    trained_on: Sequence[str]

    @property
    def constants(self) -> Mapping[str, float]:
        return FROZEN

    def predict(self, elements: Records) -> Floats:
        inputs = np.nan_to_num(inputs_of(elements)).clip(self.low, self.high)
        features = self.model.encoder_(inputs)
        return np.column_stack([each.mean(features) for each in self.model.predictors_])

    def screening(self, target: str) -> pd.DataFrame:
        """Each input's Morris mu_star and whether it was kept, the most influential first."""
        record = record_of(self.model.predictors_[TARGETS.index(target)], "screening")
        table = pd.DataFrame({"mu_star": record.mu_star, "kept": record.kept}, INPUTS)
        return table.sort_values("mu_star", ascending=False)

    def tuning(self, target: str) -> Any:
        """Every trial of the hyper-parameter search."""
        return record_of(self.model.predictors_[TARGETS.index(target)], "tuning")


def train_learned(data: ElementData, name: str, trials: int = 100, seed: int = 0) -> Learned:
    """`name` is "svr" or "gpr".

    The paper tunes on five random folds. These hold whole sections out, because streamlines run between the measured
    sections, and random folds reward a model that only recognises them.
    """
    if len(data) < FEWEST_ELEMENTS:
        raise InputError(f"'{name}' needs at least {FEWEST_ELEMENTS} blade elements, not {len(data)}; try 'corrected'")
    if name == "svr":
        regressor: Any = SupportVector(search="tpe", trials=trials, seed=seed)
    else:
        regressor = Tuned(GaussianProcess(kernel="squared_exponential"), search="tpe", trials=trials, seed=seed)
    inputs = inputs_of(data.elements)
    sections = np.unique(inputs[:, :3], axis=0, return_inverse=True)[1]
    model = Screened(regressor, share=0.9, trajectories=200).fit(inputs, data.measured, sections.ravel())
    return Learned(name, model, inputs.min(axis=0), inputs.max(axis=0), list(dict.fromkeys(data.family.tolist())))
