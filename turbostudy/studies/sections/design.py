"""The kinds of `[design]` and `[validation]`. A new kind is a class here and a place in `DesignKind`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from turbostudy import doe
from turbostudy.settings import Count, Section

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

MAX_RUNS = 1_000_000
Runs = Annotated[Count, Field(le=MAX_RUNS)]


class DesignSection(Section):
    # A filling design adds to the runs that its stage already has; any other is planned whole.
    filling: ClassVar[bool] = False

    def build(self, space: doe.Space, rng: np.random.Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        """`runs` and `taken` are for filling designs: how many to add, and the designs to avoid."""
        raise NotImplementedError


class LatinHypercube(DesignSection):
    filling: ClassVar[bool] = True

    kind: Literal["latin_hypercube"] = "latin_hypercube"
    runs: Runs | None = None

    def build(self, space: doe.Space, rng: np.random.Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        from turbostudy.doe.hypercube import hypercube_design

        return hypercube_design(space, runs, seed=rng, taken=taken)


class OrthogonalArray(DesignSection):
    kind: Literal["orthogonal_array"]
    levels: Annotated[Count, Field(ge=2)] | None = None
    runs: Runs | None = None

    def build(self, space: doe.Space, rng: np.random.Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        from turbostudy.doe.orthogonal import orthogonal_design

        return orthogonal_design(space, levels=self.levels, runs=self.runs)


class Morris(DesignSection):
    kind: Literal["morris"]
    trajectories: Annotated[Count, Field(ge=2, le=10_000)] = 10
    levels: Count = 4

    def build(self, space: doe.Space, rng: np.random.Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.morris_design(space, self.trajectories, levels=self.levels, seed=rng)


def _default_kind(given: Any) -> Any:
    return {"kind": "latin_hypercube"} | given if isinstance(given, dict) else given


DesignKind = Annotated[
    LatinHypercube | OrthogonalArray | Morris,
    Field(discriminator="kind"),
    BeforeValidator(_default_kind),
]
