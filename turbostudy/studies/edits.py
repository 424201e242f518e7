"""Carrying a journal over to a study that may have been edited since it last ran."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from turbostudy.errors import InputError, listing
from turbostudy.studies.executors.claims import Claim
from turbostudy.studies.journal import Journal, Run
from turbostudy.studies.outcome import Record
from turbostudy.studies.setup import Setup


def study_record(setup: Setup) -> Record:
    study = setup.study
    units = {name: section.unit for name, section in setup.responses.measured.items() if section.unit}
    return {
        "type": "study",
        "text": study.text,
        "budget": study.optimize.budget if study.optimize else None,
        "units": {variable.name: variable.unit for variable in setup.space},
        "text_variables": [name for name, each in study.variables.items() if isinstance((each.choices or [0])[0], str)],
        "points": study.points,
        "kind": study.evaluator.kind,
        "constants": study.evaluator.constants,
        "evaluator": dict(setup.evaluator.identity),
        "response_units": units if setup.evaluator.converts else {},
    }


def carry_over(
    setup: Setup, journal: Journal, *, same_evaluator: bool = False, retry_failed: bool = False
) -> list[Record]:
    """The records that bring the journal up to date. Refuses an edit that changes what old runs mean."""
    old, new = journal.study, study_record(setup)
    records = [] if old == new else [new]
    if old is None:
        return records
    started = [run for run in journal.runs.values() if run.outcomes]
    reread = not same_evaluator and _only_reading_differs(setup, old, new)
    if reread and (
        live := [each.run for each in Claim.all(journal.folder) if each.stored() is None and each.is_live()]
    ):
        raise InputError(
            f"evaluator: run {listing(live)} is under way, and will be read as before this edit; try again once "
            "`turbostudy status` shows none running"
        )
    if not any(outcome.status == "ok" for run in started for outcome in run.outcomes.values()):
        # There is no result to contradict, and an edit is likely the cure. Runs under way are kept if they can be.
        under_way = any(run.begun and journal.status(run)[0] == "pending" for run in journal.runs.values())
        changed = _changed_meaning(old, new) or (old["evaluator"] != new["evaluator"] and not same_evaluator)
        if reread and under_way:
            records += _read_again(setup, journal, started)
        elif changed or (old != {key: new.get(key) for key in old} and not under_way):
            return [{"type": "withdraw", "runs": list(journal.runs), "keep_ids": under_way}, new]
    else:
        advice = f"so the runs in {journal.folder} would mean something else. Undo the edit"
        if reason := _changed_meaning(old, new):
            raise InputError(f"{reason}, {advice}, or start afresh with another --out")
        try:
            if reread:
                records += _read_again(setup, journal, started)
            elif not same_evaluator:
                records += _reconcile(setup, old, new, started)
        except InputError as change:
            raise InputError(
                f"evaluator: {change}, {advice}, start afresh with another --out or, if results are not "
                "affected, pass --same-evaluator to `turbostudy run` (same_evaluator=True in Python)"
            ) from None
    if retry_failed and (failed := journal.having("failed")):
        # After the new outcomes, this reopens only what is still failed.
        records.append({"type": "reopen", "runs": [run.id for run in failed], "all": False})
    return records


def _changed_units(old: Record, new: Record) -> Iterator[str]:
    for name, now in new["response_units"].items():
        if (before := old.get("response_units", {}).get(name, now)) != now:
            yield f"the unit of '{name}' was '{before}' and is now '{now}'"


def _only_reading_differs(setup: Setup, old: Record, new: Record) -> bool:
    differs = old["evaluator"] != new["evaluator"] or any(_changed_units(old, new))
    return differs and not _changed_meaning(old, new) and setup.evaluator.solves_as(old["evaluator"])


def _reconcile(setup: Setup, old: Record, new: Record, runs: list[Run]) -> list[Record]:
    """What an edit to the evaluator asks of finished runs. Raises InputError if it cannot be carried over."""
    if reason := next(_changed_units(old, new), None):
        raise InputError(reason)
    again = setup.evaluator.reconcile(old["evaluator"], runs)
    return [{"type": "reopen", "runs": again, "all": True}] if again else []


def _read_again(setup: Setup, journal: Journal, runs: list[Run]) -> Iterator[Record]:
    """New outcomes from the files that the runs left. No result is given up for a failure to read."""
    if told := next(iter(journal.told), None):
        raise InputError(f"responses are read in another way, and run {told[0]} was told by hand")
    for run in runs:
        for point, before in run.outcomes.items() if run.stage != "earlier" else ():
            task, succeeded = setup.task(run.id, point, run.design), before.status == "ok"
            if now := setup.evaluator.read_again(journal.folder, task, succeeded=succeeded):
                if succeeded and now.status != "ok":
                    raise InputError(f"responses are read in another way, which fails on run {run.id} ({now.cause})")
                yield replace(now, seconds=before.seconds, log="").record(task)


def _changed_meaning(old: Record, new: Record) -> str | None:
    if old["kind"] != new["kind"]:
        return f"the evaluator was '{old['kind']}' and is now '{new['kind']}'"
    for name in old["units"] | new["units"]:
        before, now = old["units"].get(name), new["units"].get(name)
        if before is None or now is None:
            return f"the variable '{name}' was {'added' if before is None else 'removed'}"
        if before and now and before != now:
            return f"the unit of '{name}' was '{before}' and is now '{now}'"
        if (name in old["text_variables"]) != (name in new["text_variables"]):
            return f"the variable '{name}' has changed between text and numbers"
    if bool(old["points"]) != bool(new["points"]):
        return "operating points were added or removed altogether"
    for gone, come in product(old["points"].keys() - new["points"], new["points"].keys() - old["points"]):
        if old["points"][gone] == new["points"][come]:
            return f"the operating point '{gone}' is now named '{come}'"
    pairs: list[tuple[str, Any, Any]] = [("evaluator.constants", old["constants"], new["constants"])]
    pairs += [
        (f"points.{name}", old["points"][name], now) for name, now in new["points"].items() if name in old["points"]
    ]
    for place, before, now in pairs:
        for key in before | now:
            if before.get(key) != now.get(key):
                return f"{place}.{key} was {before.get(key, 'not set')} and is now {now.get(key, 'not set')}"
    return None
