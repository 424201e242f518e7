"""A compressor's errors against its measured speed lines, as a table and in words."""

from collections.abc import Mapping
from dataclasses import astuple
from typing import Any

from turbostudy.reports.blocks import Table
from turbostudy.reports.wording import counted, number

_SCORES = ("Points", "Unsolved", "Capped", "Pressure rise (% rms)", "Efficiency (points rms)", "Choke flow (% rms)")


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
