"""The kinds of `[design]` and `[validation]`. A new kind is a class here and a place in `DesignKind`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from turbostudy import doe
from turbostudy.doe.sizes import MAX_RUNS
from turbostudy.errors import InputError, hint
from turbostudy.settings import Count, Number, OneOrMore, Section

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator

Runs = Annotated[Count, Field(le=MAX_RUNS)]
LevelCount = Annotated[Count, Field(ge=2, le=100)]
Repeats = Annotated[Count, Field(le=100)]


class DesignSection(Section):
    # A filling design adds to the runs that its stage already has; any other is planned whole.
    filling: ClassVar[bool] = False

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        """`runs` is the number stated, or the usual one. A filling design adds that many, and avoids `taken`."""
        raise NotImplementedError


class Replicable(DesignSection):
    """A design whose every row is run, even if it repeats another."""

    replicates: Repeats = 1
    """How many times the whole design is run."""


class LatinHypercube(Replicable):
    filling: ClassVar[bool] = True

    kind: Literal["latin_hypercube"] = "latin_hypercube"
    runs: Runs | None = None
    """How many runs. By default 10 for each variable, or fewer with [optimize]."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.hypercube_design(space, runs, seed=rng, taken=taken)


class Adaptive(DesignSection):
    """A hypercube of `runs`, then `batch` more at a time until every model reaches `target_r2` on held-out runs."""

    filling: ClassVar[bool] = True

    kind: Literal["adaptive"]
    runs: Runs | None = None
    """The runs of the first hypercube. By default 3 × variables + 2, and at least 12."""
    target_r2: Annotated[Number, Field(gt=0, lt=1)] = 0.95
    """The R² on held-out runs that every model should reach."""
    max_runs: Annotated[Count, Field(le=2000)] | None = None
    """The most runs in all. By default 30 for each variable."""
    batch: Annotated[Count, Field(le=200)] | None = None
    """The runs added at a time. By default a tenth more, and at least 4."""

    def first_runs(self, variables: int) -> int:
        return self.runs or min(max(3 * variables + 2, 12), self.last_run(variables))

    def last_run(self, variables: int) -> int:
        return self.max_runs or max(min(30 * variables, 2000), 2 * (self.runs or 0))

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        if self.first_runs(len(space)) > self.last_run(len(space)):
            raise InputError(f"runs = {self.runs} is more than max_runs = {self.max_runs}, which counts them; raise it")
        design = doe.hypercube_design(space, runs, seed=rng, taken=taken)
        return replace(design, kind=self.kind, settings={"target_r2": self.target_r2})


class LowDiscrepancy(Replicable):
    kind: Literal["sobol", "halton"]
    runs: Runs | None = None
    """How many runs. By default 10 for each variable, or fewer with [optimize]."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.sequence_design(space, runs, self.kind, seed=rng)


class Array(Replicable):
    """A design on levels. The variables named in `noise` form an outer array, which every run of it is put through."""

    noise: OneOrMore[str] = Field(default_factory=list)
    """Variables that cannot be controlled in service, which form an outer array."""
    noise_levels: LevelCount = 2
    """How many levels each noise variable takes."""

    def inner(self, space: doe.Space) -> doe.Design:
        raise NotImplementedError

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        if not self.noise:
            return self.inner(space)
        for name in self.noise:
            if name not in space.names:
                raise InputError(f"noise: unknown variable '{name}'; {hint(name, space.names)}")
        if not (controls := [each for each in space if each.name not in self.noise]):
            raise InputError("noise names every variable; leave at least one to control")
        outer = doe.Space([each for each in space if each.name in self.noise])
        design = self.inner(doe.Space(controls)).crossed(doe.orthogonal_design(outer, levels=self.noise_levels))
        return replace(design, space=space, points=design.points[space.names])


class OrthogonalArray(Array):
    kind: Literal["orthogonal_array"]
    levels: LevelCount | None = None
    """How many levels a number takes. By default 3, or all of its own if it has up to 5."""
    runs: Runs | None = None
    """The size of the array. By default the smallest that fits."""

    def inner(self, space: doe.Space) -> doe.Design:
        return doe.orthogonal_design(space, levels=self.levels, runs=self.runs)


class FullFactorial(Array):
    kind: Literal["full_factorial"]
    levels: LevelCount | None = None
    """How many levels a number takes. By default 3, or all of its own if it has up to 5."""

    def inner(self, space: doe.Space) -> doe.Design:
        return doe.full_factorial_design(space, levels=self.levels)


class FractionalFactorial(Array):
    kind: Literal["fractional_factorial"]
    resolution: Annotated[Count, Field(ge=3, le=8)] | None = None
    """4, the default, keeps main effects clear of two-factor interactions; 5 keeps those clear of each other."""
    runs: Runs | None = None
    """A power of two. By default the fewest that give the resolution."""

    def inner(self, space: doe.Space) -> doe.Design:
        return doe.fractional_factorial_design(space, resolution=self.resolution, runs=self.runs)


class PlackettBurman(Array):
    kind: Literal["plackett_burman"]

    def inner(self, space: doe.Space) -> doe.Design:
        return doe.plackett_burman_design(space)


class CentralComposite(Replicable):
    kind: Literal["central_composite"]
    star: Literal["faced", "rotatable"] = "faced"
    """A faced design has three levels; a rotatable one has five, with its cube drawn in."""
    centre_points: Repeats = 1
    """How many runs are made at the centre."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.central_composite_design(space, star=self.star, centre_points=self.centre_points)


class BoxBehnken(Replicable):
    kind: Literal["box_behnken"]
    centre_points: Repeats = 1
    """How many runs are made at the centre."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.box_behnken_design(space, centre_points=self.centre_points)


class DefinitiveScreening(Replicable):
    kind: Literal["definitive_screening"]
    centre_points: Repeats = 1
    """How many runs are made at the centre."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.definitive_screening_design(space, centre_points=self.centre_points)


class DOptimal(Replicable):
    kind: Literal["d_optimal"]
    model: Literal["linear", "interactions", "quadratic"] = "quadratic"
    """The polynomial that the runs should fit best."""
    runs: Runs | None = None
    """How many runs. By default a quarter more than the polynomial has terms."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.d_optimal_design(space, self.runs, model=self.model, seed=rng)


class Morris(DesignSection):
    kind: Literal["morris"]
    trajectories: Annotated[Count, Field(ge=2, le=10_000)] = 10
    """How many trajectories, each of variables + 1 runs."""
    levels: Count = 4
    """The even number of levels that the steps go between."""
    groups: dict[str, OneOrMore[str]] = Field(default_factory=dict)
    """Named lists of variables that move in one step."""
    spread: bool = True
    """Whether to pick trajectories that lie far apart."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.morris_design(
            space, self.trajectories, levels=self.levels, groups=self.groups, spread=self.spread, seed=rng
        )


class Saltelli(DesignSection):
    kind: Literal["saltelli"]
    samples: Annotated[Count, Field(ge=16)] = 256
    """The base sample, best a power of two. Each takes 2 × variables + 2 runs."""

    def build(self, space: doe.Space, rng: Generator, runs: int, taken: pd.DataFrame) -> doe.Design:
        return doe.saltelli_design(space, self.samples, seed=rng)


def _default_kind(given: Any) -> Any:
    return {"kind": "latin_hypercube"} | given if isinstance(given, dict) else given


DesignKind = Annotated[
    LatinHypercube
    | Adaptive
    | LowDiscrepancy
    | OrthogonalArray
    | FullFactorial
    | FractionalFactorial
    | PlackettBurman
    | CentralComposite
    | BoxBehnken
    | DefinitiveScreening
    | DOptimal
    | Morris
    | Saltelli,
    Field(discriminator="kind"),
    BeforeValidator(_default_kind),
]
