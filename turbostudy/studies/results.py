"""A results folder: what is written there, and reading it back."""

import dataclasses
import html
import json
import math
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from turbostudy import surrogates
from turbostudy.errors import InputError
from turbostudy.files import make_folder, read_text, write_text
from turbostudy.spreadsheets import write_table
from turbostudy.studies.folders import results_folder
from turbostudy.surrogates.posterior import Z_95

FORMAT_VERSION = 1
FILE_NAMES = (
    "runs.csv",
    "front.csv",
    "next.csv",
    "summary.json",
    "details.json",
    "models.npz",
    "report.html",
)


def plain(value: Any) -> Any:
    """`value` as JSON-ready data, with null for NaN and infinity."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, pd.DataFrame):
        return {name: plain(column) for name, column in value.items()}
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        return plain(value.tolist())
    if dataclasses.is_dataclass(value):
        return plain({each.name: getattr(value, each.name) for each in dataclasses.fields(value)})
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def predictions(models: Mapping[str, Any], designs: pd.DataFrame) -> pd.DataFrame:
    """For each model by name: NAME_predicted, NAME_low95 and NAME_high95, the range of a new run."""
    columns: dict[str, Any] = {}
    for name, model in models.items():
        mean, std = model.predict(designs, return_std=True)
        columns |= {f"{name}_predicted": mean, f"{name}_low95": mean - Z_95 * std, f"{name}_high95": mean + Z_95 * std}
    return pd.DataFrame(columns, index=designs.index)


def protect(folder: Path, inputs: list[Path]) -> None:
    """Refuse a results folder where a result would take the place of an input."""
    for path in inputs:
        if path.exists() and any((folder / name).exists() and (folder / name).samefile(path) for name in FILE_NAMES):
            raise InputError(f"{path}: the results would overwrite it; choose another --out")


class Result:
    """The stored results of a study or an analysis."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.summary: dict[str, Any] = self._read("summary.json")

    @classmethod
    def of(cls, target: str | Path, out: str | Path | None = None) -> Result:
        """The results of a study file, or those in a results folder."""
        folder = results_folder(Path(target), out)
        if not (folder / "summary.json").is_file():
            raise InputError(f"{folder}: holds no results; run the study first, or name its folder with --out")
        return cls(folder)

    @classmethod
    def store(
        cls,
        folder: Path,
        runs: pd.DataFrame,
        summary: dict[str, Any],
        details: dict[str, Any],
        models: dict[str, Any],
    ) -> Result:
        """`summary` holds the findings, and `details` what only figures need."""
        make_folder(folder)
        write_table(folder / "runs.csv", runs)
        front = summary.get("optimization", {}).get("front", [])
        write_table(folder / "front.csv", runs.set_index("run", drop=False).loc[front])
        if summary.get("suggestions"):
            write_table(folder / "next.csv", pd.DataFrame(summary["suggestions"]))
        else:
            (folder / "next.csv").unlink(missing_ok=True)
        surrogates.save_model(models, folder / "models.npz")
        version = {"version": FORMAT_VERSION}
        write_text(folder / "details.json", json.dumps(plain(version | details | {"runs": runs})))
        write_text(folder / "summary.json", json.dumps(plain(version | summary), indent=2))
        return cls(folder)

    def _read(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads(read_text(self.folder / name))
            version = content["version"]
        except json.JSONDecodeError, KeyError, TypeError:
            raise InputError(f"{self.folder / name}: is damaged; delete it and run again to rebuild it") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{self.folder / name}: was written by a newer turbostudy; upgrade to open it")
        return content

    @cached_property
    def details(self) -> dict[str, Any]:
        return self._read("details.json")

    @cached_property
    def runs(self) -> pd.DataFrame:
        """run, status, cause, the variables and the responses."""
        return pd.DataFrame(self.details["runs"]).astype(dict.fromkeys(self.summary["responses"], float))

    @property
    def front(self) -> pd.DataFrame:
        """The feasible runs that no other beats; the best run if there is one objective."""
        front = self.summary.get("optimization", {}).get("front", [])
        return self.runs.set_index("run", drop=False).loc[front].reset_index(drop=True)

    @property
    def suggestions(self) -> pd.DataFrame:
        """Designs to run next, with predicted responses."""
        return pd.DataFrame(self.summary.get("suggestions", []))

    @cached_property
    def models(self) -> dict[str, Any]:
        """The fitted surrogate of each response."""
        return surrogates.load_model(self.folder / "models.npz")

    def predict(self, designs: pd.DataFrame) -> pd.DataFrame:
        """Each modelled response with its 95 % interval, and `outside`: whether a design is beyond the data."""
        if not self.models:
            raise InputError(f"{self.folder}: holds no fitted model; its report says why")
        choices = [name for name, each in self.summary["variables"].items() if "choices" in each and name in designs]
        designs = designs.astype(dict.fromkeys(choices, "category"))
        table = predictions(self.models, designs)
        table["outside"] = np.any([model.outside(designs) for model in self.models.values()], axis=0)
        return table

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def _repr_html_(self) -> str:
        """Jupyter shows the report."""
        page = html.escape(read_text(self.report))
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 800px; border: 0"'
        return f'<iframe title="turbostudy report" {frame} srcdoc="{page}"></iframe>'

    def __repr__(self) -> str:
        return f"Result({str(self.folder)!r})"
