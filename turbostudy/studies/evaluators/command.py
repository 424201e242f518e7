"""Any solver: fill a copy of a template, run commands in it, and read what they wrote."""

import itertools
import json
import re
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from turbostudy.doe.variables import Choice
from turbostudy.errors import InputError, RunFailed, located
from turbostudy.physics.geometry import BladeRow
from turbostudy.pictures import Picture
from turbostudy.settings import OneOrMore
from turbostudy.studies.evaluators.base import Context, Evaluator, SolverSection
from turbostudy.studies.evaluators.command_line import SHELLS, CommandLine
from turbostudy.studies.evaluators.geometry import Geometry, GeometrySection
from turbostudy.studies.evaluators.queue import Queue, QueueSection
from turbostudy.studies.evaluators.readings import ReadingEvaluator, ReadingKeys, without_reading
from turbostudy.studies.evaluators.run_files import LOG_NAME, Pattern, RunFile
from turbostudy.studies.evaluators.template import Template, digest, names_in_environment
from turbostudy.studies.outcome import PASSING, Outcome, Point, Record, Task

_UNREAD = ".turbostudy-unread"  # in the folder of a run whose commands ended well, but whose results were not read
_LOG_LINES = 20
_FULL_BYTES = 100_000
_LOGS = ("*.log", "log.*", "*.err", "slurm-*.out", "*.[oe][0-9]*")


class CommandSection(SolverSection, ReadingKeys):
    kind: Literal["command"]
    template: str | None = None
    """The case folder, which is copied for each run with its {{placeholders}} filled."""
    command: str | list[str] | None = None
    """What to run in the run's folder, as a text or a list of arguments."""
    commands: list[str | list[str]] = Field(default_factory=list)
    """Several commands, which are run in order."""
    inputs: RunFile | None = None
    """A JSON file to write the run's values to."""
    requires: dict[str, str] = Field(default_factory=dict)
    """Programs that must be on PATH, each with advice on how to get it."""
    retry_on: OneOrMore[Pattern] = Field(default_factory=list)
    """More regular expressions that mark a passing fault in a log."""
    queue: QueueSection | None = None
    """Submit a job for each run, and poll it."""
    geometry: GeometrySection | None = None
    """Write each design's blades to geometry/ in the run's folder."""

    @model_validator(mode="after")
    def _runs_and_reads(self) -> Self:
        if self.command is not None and self.commands:
            raise ValueError("has both command and commands; keep one")
        if self.command is None and not self.commands and self.queue is None:
            raise ValueError('has no command; add one, as in command = "solver case.in"')
        if self.converter and self.template and "files" not in self.converter.model_fields_set:
            raise ValueError('converter needs files, as in files = "exports/*.csv", so that no old export is copied')
        if not (self.results or self.read or self.converter):
            raise ValueError('reads no response; add results = "results.json", or an [evaluator.read] table')
        return self

    def build(self, context: Context) -> Evaluator:
        return self.configure(CommandEvaluator(self, context))


class CommandEvaluator(ReadingEvaluator):
    isolated = True

    def __init__(self, section: CommandSection, context: Context) -> None:
        super().__init__(section, context)
        self._study, self._folder = context.folder.resolve(), Path()
        self._inputs_file, self._retry_on, self._requires = section.inputs, section.retry_on, section.requires
        self.queued, self.tidy = section.queue is not None, section.queue is None
        samples: dict[str, Sequence[Any]] = {
            "run": [1],
            "point": [name or "-" for name in context.points] or ["-"],
            "folder": [" "],
            "python": [sys.executable],
            "study": [str(self._study)],
            **_samples(context),
        }
        template = None if section.template is None else (self._study / section.template).resolve()
        if template is not None and self._study.is_relative_to(template):
            raise InputError(f"template: '{section.template}' holds the study itself; give the case its own folder")

        def command(place: str, given: str | list[str], **more: Sequence[Any]) -> CommandLine:
            with located(place):
                self._all.append(CommandLine(given, samples | more, self._study, template))
            return self._all[-1]

        self._all: list[CommandLine] = []
        listed = section.commands if section.command is None else [section.command]
        self._commands = [command("command", each) for each in listed]
        self._queue = None if section.queue is None else Queue(section.queue, command)
        self._geometry = None if section.geometry is None else Geometry(section.geometry, context)
        words = [each.words for each in self._all]
        scripts = {Path(word).name for line in words if {Path(each).name for each in line} & {*SHELLS} for word in line}
        with located("template"):
            self._template = template and Template(template, samples, self.is_result, scripts)
        self._describe(context)

    def _describe(self, context: Context) -> None:
        """Work out what old runs depend on, and refuse a variable that would never reach the solver."""
        scripts = {word: path for each in self._all for word, path in each.scripts.items()}
        files = (self._template.digests if self._template else {}) | {word: digest(scripts[word]) for word in scripts}
        solving = [*self._commands, *(self._queue.solving if self._queue else ())]
        self.identity = {**self.identity, "the command": [each.words for each in solving]}
        self.identity |= {f"the file {name}": value for name, value in files.items()}
        self.description = f"Results come from the command `{solving[-1].text[:200]}`."
        used = {name for each in self._all for name in (*each.names, *names_in_environment(" ".join(each.words)))}
        used |= self._template.names if self._template else set()
        used |= {name for path in scripts.values() for name in names_in_environment(path.read_text("latin-1"))}
        if self._geometry:
            used |= set(self._geometry.names)
            self.identity |= self._geometry.identity
            self.defaults, self.input_units = self._geometry.machine.defaults, self._geometry.machine.input_units
        for name in () if self._inputs_file else context.columns:
            if name not in used:
                raise InputError(
                    f"the variable '{name}' never reaches the solver; write {{{{{name}}}}} in the template or the "
                    'command, or add inputs = "inputs.json"'
                )

    def prepare(self, folder: Path, *, here: bool) -> None:
        if self._template and folder.is_relative_to(self._template.folder):
            raise InputError(f"evaluator.template: holds the results folder {folder}; choose another --out")
        self._folder = folder
        with located("evaluator"):
            for program, advice in self._requires.items() if here else ():
                if not shutil.which(program):
                    raise InputError(f"the program '{program}' is not on PATH; {advice}")
            for index, command in enumerate(self._all if here else ()):
                if not (index and "/" in command.words[0]):  # an earlier command may build it
                    command.check_program()

    def run_folder(self, task: Task, results: Path | None = None) -> Path:
        return (results or self._folder) / "runs" / f"{task.run:04d}" / task.point

    def evaluate(self, task: Task) -> Outcome:
        start, folder = time.time(), self.run_folder(task)
        values: dict[str, Any] = {"python": sys.executable, "study": str(self._study), "folder": str(folder)}
        values = values | {"run": task.run, "point": task.point} | dict(task.inputs)
        try:
            if task.job is not None:
                outcome = self._after_job(task, task.job, values)
            elif (unread := self._unread(folder, task)) and unread["identity"] != self.identity:
                start -= unread["seconds"]  # only the way of reading was mended, so the solver need not run again
                outcome = self._read_solved(task, start)
            else:
                self._lay_out(task, folder, values)
                self._run(self._commands, folder, values)
                outcome = self._queue.submit(folder, values) if self._queue else self._read_solved(task, start)
        except Exception as error:
            outcome = Outcome.of_error(error)
        if outcome.status == "failed":
            outcome = self._explained(outcome, task)
        outcome.seconds = time.time() - (task.job["submitted"] if task.job else start)
        return outcome

    def _read_solved(self, task: Task, start: float) -> Outcome:
        folder = self.run_folder(task)
        outcome = self._read_or_fail(folder, task)
        if outcome.status == "ok":
            (folder / _UNREAD).unlink(missing_ok=True)
        else:
            note = {"inputs": dict(task.inputs), "identity": self.identity, "seconds": time.time() - start}
            (folder / _UNREAD).write_text(json.dumps(note), encoding="utf-8")
        return outcome

    def _read_or_fail(self, folder: Path, task: Task) -> Outcome:
        try:
            return self.read(folder, task.inputs)
        except Exception as error:
            return Outcome.of_error(error)

    def _unread(self, folder: Path, task: Task) -> Record | None:
        """The note left by an attempt that solved this very case."""
        with suppress(OSError, ValueError):
            note = json.loads((folder / _UNREAD).read_bytes())
            return note if note["inputs"] == task.inputs and self.solves_as(note["identity"]) else None
        return None

    def solves_as(self, identity: Mapping[str, Any]) -> bool:
        return without_reading(identity) == without_reading(self.identity)

    def read_again(self, folder: Path, task: Task, *, succeeded: bool) -> Outcome | None:
        own = self.run_folder(task, folder)
        return self._read_or_fail(own, task) if succeeded or self._unread(own, task) else None

    def _lay_out(self, task: Task, folder: Path, values: Point) -> None:
        """A fresh folder. That of an earlier attempt is kept, out of the way."""
        if folder.exists():
            (self._folder / "attempts").mkdir(exist_ok=True)
            name = "-".join(filter(None, (f"{task.run:04d}", task.point)))
            places = (self._folder / "attempts" / f"{name}-{number}" for number in itertools.count(1))
            folder.rename(next(place for place in places if not place.exists()))
        folder.mkdir(parents=True)
        if self._template:
            self._template.copy(folder, values)
        if self._inputs_file:
            (folder / self._inputs_file).parent.mkdir(parents=True, exist_ok=True)
            (folder / self._inputs_file).write_text(json.dumps(dict(task.inputs), indent=2), encoding="utf-8")
        if self._geometry:
            self._geometry.write(folder / "geometry", task.inputs)

    def _run(self, commands: Sequence[CommandLine], folder: Path, values: Point) -> None:
        with (folder / LOG_NAME).open("ab") as log:
            for command in commands:
                if status := command.run(folder, values, log):
                    raise command.failure(status)

    def _after_job(self, task: Task, job: Record, values: Point) -> Outcome:
        assert self._queue is not None
        folder, values = self.run_folder(task), {**values, "job": job["id"]}
        if waiting := self._queue.poll(job, folder, values, self.timeout):
            return waiting
        self._run(self._queue.after, folder, values)
        with suppress(RunFailed):
            return self.read(folder, task.inputs)
        time.sleep(self.poll_seconds(job))  # a network disk may show a node's files late
        return self._read_solved(task, job["submitted"])

    def poll_seconds(self, job: Record) -> float:
        assert self._queue is not None
        return self._queue.poll_seconds(job)

    def _explained(self, failure: Outcome, task: Task) -> Outcome:
        """A failure with its log, or a passing fault if the end of any log says that it was one."""
        folder = self.run_folder(task)
        if not (folder / LOG_NAME).exists():  # no command ran, as for a blade that cannot be built
            return failure
        if shutil.disk_usage(folder).free < _FULL_BYTES:
            return Outcome("retry", cause="the disk is full")
        for line in (line for pattern in _LOGS for file in folder.glob(pattern) for line in _tail(file)):
            if PASSING.search(line) or any(re.search(pattern, line) for pattern in self._retry_on):
                return Outcome("retry", cause=line.strip()[:300])
        failure.log = self.log(task)
        return failure

    def log(self, task: Task) -> str:
        path = self.run_folder(task) / LOG_NAME
        return "\n".join([f"The end of {path}:", *(f"  {line}" for line in _tail(path) or ["(nothing)"])])

    def pictures(self, designs: Mapping[str, Point]) -> list[Picture]:
        if self._geometry is None:
            return []
        drawn = self._geometry.machine.pictures({name: self._geometry.own(each) for name, each in designs.items()})
        return [picture for picture in drawn if picture.to_scale]  # its shapes; performance is the solver's to give

    def blade_rows(self, inputs: Point) -> list[BladeRow]:
        return self._geometry.rows(inputs) if self._geometry else []


def _samples(context: Context) -> dict[str, Sequence[Any]]:
    samples = {each.name: each.values if isinstance(each, Choice) else [each.low] for each in context.variables}
    samples |= {name: [value] for name, value in context.constants.items()}
    settings = list(context.points.values())
    return samples | {name: [each[name] for each in settings] for name in (settings[0] if settings else ())}


def _tail(path: Path) -> list[str]:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(path.stat().st_size - 200 * _LOG_LINES, 0))
        text = re.sub(r"[^\S\n]|[\x00-\x09\x0b-\x1f]", " ", file.read().decode(errors="replace"))
        return [line.rstrip() for line in text.splitlines() if line.strip()][-_LOG_LINES:]
    return []
