"""The sections of a compressor's map, training and calibration pages, from tables and pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import Any

import pandas as pd

from turbostudy.pictures import Picture
from turbostudy.reports.blocks import Block, Section, Table, Text
from turbostudy.reports.sections.physics import draw
from turbostudy.reports.wording import counted, number

_SCORES = ("Points", "Unsolved", "Capped", "Pressure rise (% rms)", "Efficiency (points rms)", "Choke flow (% rms)")


def section(title: str, *parts: str | Block | Iterable[Picture]) -> Section:
    """Of paragraphs, blocks and lists of pictures, in order."""
    blocks: list[Block] = []
    for part in parts:
        if isinstance(part, str):
            blocks.append(Text(part))
        else:
            blocks += map(draw, part) if isinstance(part, Iterable) else [part]
    return Section(title, blocks)


def frame_table(frame: pd.DataFrame, corner: str, caption: str) -> Table:
    """With its index as the first column, under `corner`."""
    return Table([corner, *map(str, frame.columns)], list(frame.itertuples(name=None)), caption)


def score_table(scores: Mapping[str, Any], corner: str) -> Table:
    """Of `Score`s, by name."""
    return Table(
        [corner, *_SCORES],
        [[name, *astuple(score)] for name, score in scores.items()],
        "Each measured point is solved at its own speed and throttle, ṁ√TR/PR. Errors are capped at 25 % and "
        "10 points, which is also what an unsolved point scores.",
    )


def score_sentence(score: Any) -> str:
    choke = "" if score.choke_flow_rms_pct is None else f", {number(score.choke_flow_rms_pct, 2)} % in choke flow"
    return (
        f"{number(score.pressure_rise_rms_pct, 2)} % rms in pressure rise{choke} and "
        f"{number(score.efficiency_rms_points, 2)} points in efficiency, over {counted(score.points, 'measured point')}"
        + (f", {score.unsolved} of them unsolved" if score.unsolved else "")
    )
