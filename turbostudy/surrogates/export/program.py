"""Fitted models as one list of steps, from a design to each response's mean and standard deviation."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from turbostudy.arrays import Floats
from turbostudy.errors import InputError
from turbostudy.surrogates.export.tracing import Step, Traced, step_of


@dataclass(frozen=True)
class Input:
    """A number with the range that was trained on, or a choice, which is passed as its option's position."""

    name: str
    low: float
    high: float
    options: list[Any] | None


@dataclass(frozen=True)
class Program:
    """Steps are dicts of `kind`, `size`, `sources` (earlier steps' positions) and the kind's options."""

    inputs: list[Input]
    steps: list[dict[str, Any]]
    constants: dict[int, Floats]  # by step
    means: dict[str, int]  # each response's step
    stds: dict[str, int]

    @property
    def numbers(self) -> int:
        return sum(values.size for values in self.constants.values())


def program_of(models: Mapping[str, Any], *, std: bool = True) -> Program:
    """From fitted models of one response each, by name, that share their inputs."""
    if not models:
        raise InputError("there is no fitted model to export")
    inputs = _inputs([model.encoder_ for model in models.values()])
    design = Traced(Step("input", len(inputs)), (len(inputs),))
    means: dict[str, Step] = {}
    stds: dict[str, Step] = {}
    for name, model in models.items():
        if len(model.predictors_) != 1:
            raise InputError(f"the model of '{name}' has several responses; fit one model a response to export it")
        features = _features(model.encoder_, design, inputs)
        posterior = model.predictors_[0].posterior(features) if std else None
        means[name] = step_of(model.predictors_[0].mean(features) if posterior is None else posterior.mean)
        stds |= {} if posterior is None else {name: step_of(posterior.std)}
    lister = _Lister()
    placed = [{name: lister.place(step) for name, step in group.items()} for group in (means, stds)]
    return Program(inputs, lister.steps, lister.constants, *placed)


def _inputs(encoders: list[Any]) -> list[Input]:
    first = encoders[0]
    names = first.names or [f"x{index}" for index in range(len(first.low))]
    low = np.max([each.low for each in encoders], axis=0).tolist()
    high = np.min([each.low + each.span for each in encoders], axis=0).tolist()
    return [Input(*fields) for fields in zip(names, low, high, first.options, strict=True)]


def _features(encoder: Any, design: Traced, inputs: list[Input]) -> Any:
    """What the encoder makes of a design, as a few steps for all inputs at once."""
    scaled = (design - encoder.low) * np.divide(1, encoder.span, out=np.zeros(len(inputs)), where=encoder.span != 0)
    if not any(encoder.options):
        return scaled.reshape(1, -1)
    parts = [
        scaled[index : index + 1]
        if options is None
        else design[index] == np.array([(each.options or []).index(option) for option in options])
        for index, (each, options) in enumerate(zip(inputs, encoder.options, strict=True))
    ]
    return np.concatenate(parts).reshape(1, -1)


class _Lister:
    """Puts steps in running order, leaving out those not needed and keeping one of any that are alike."""

    def __init__(self) -> None:
        self.steps: list[dict[str, Any]] = []
        self.constants: dict[int, Floats] = {}
        self._by_step: dict[Step, int] = {}
        self._by_content: dict[Any, int] = {}

    def place(self, last: Step) -> int:
        waiting = [last]
        while waiting:
            step = waiting[-1]
            if unplaced := [source for source in step.sources if source not in self._by_step]:
                waiting += unplaced
            elif waiting.pop() not in self._by_step:
                self._by_step[step] = self._add(step)
        return self._by_step[last]

    def _add(self, step: Step) -> int:
        entry = {"kind": step.kind, "size": step.size, "sources": [self._by_step[each] for each in step.sources]}
        values = step.options.get("values")
        entry |= step.options if values is None else {}
        key = repr(entry) if values is None else hashlib.sha256(values.tobytes()).digest()
        if key not in self._by_content:
            self._by_content[key] = len(self.steps)
            self.constants |= {} if values is None else {len(self.steps): values}
            self.steps.append(entry)
        return self._by_content[key]
