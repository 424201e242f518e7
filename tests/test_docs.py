"""The manual's examples run, and its links lead somewhere.

Each page runs from top to bottom in an empty folder. A fenced block with a title is saved under that name, `sh` and
`python` blocks are run, and any other `toml` block is part of a study file. An indented block is a synopsis.
"""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path
from typing import Annotated

import pytest
import typer
from markdown_it import MarkdownIt
from pydantic import TypeAdapter, ValidationError

from turbostudy import Study, cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PUBLIC_TABLES = ("axial_hydro_turbine_cfd.csv", "centrifugal_fan_ccd_cfd.csv")
ROWS_TAKEN = 97  # of each, to keep the suite quick
COMMANDS = typer.main.get_command(cli.app).commands


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page, kind):
    return [child for token in tokens(page) for child in token.children or () if child.type == kind]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


def check_part_of_study(text):
    for key, value in tomllib.loads(text).items():
        field = Study.model_fields[key]
        try:
            TypeAdapter(Annotated[field.annotation, field]).validate_python(value)
        except ValidationError as error:
            assert [each for each in error.errors() if each["type"] not in ("missing", "union_tag_not_found")] == []


@each([page for page in PAGES if any(token.type == "fence" for token in tokens(page))])
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "example"}
    for block in (token for token in tokens(page) if token.type == "fence"):
        for table in PUBLIC_TABLES:
            if table in block.content:
                rows = (request.getfixturevalue("shared_data") / "tables" / table).read_text().splitlines()
                Path(table).write_text("\n".join(rows[:ROWS_TAKEN]))
        language, *options = shlex.split(block.info)
        if options:
            file = Path(options[0].removeprefix("title="))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(block.content, encoding="utf-8")
        elif language == "sh":
            done = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", block.content], capture_output=True, text=True)
            assert done.returncode == 0, f"{block.content}\n{done.stdout}\n{done.stderr}"
        elif language == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, str(page), "exec"), names)
        elif language == "toml":
            check_part_of_study(block.content)
        else:
            assert language == "text"


@each(PAGES)
def test_commands_and_options_exist(page):
    shown = [token.content for token in tokens(page) if token.type == "code_block"]
    for text in [*shown, *(token.content for token in inline(page, "code_inline"))]:
        for name, rest in re.findall(r"\bturbostudy ([a-z]+)(.*)", text.replace("\\\n", " ")):
            known = {option for each in COMMANDS[name].params for option in (*each.opts, *each.secondary_opts)}
            assert set(re.findall(r"(?<= )--[a-z-]+", rest.split(" #")[0])) <= known | {"--help"}


def named_in(page):
    return {
        word for token in inline(ROOT / "docs" / page, "code_inline") for word in re.findall(r"[\w-]+", token.content)
    }


def test_the_references_name_every_command_option_and_public_name():
    options = {(each.secondary_opts or each.opts)[0] for command in COMMANDS.values() for each in command.params}
    assert {*COMMANDS, *(each for each in options if each.startswith("--"))} - named_in("command-line.md") == set()
    for file in (ROOT / "turbostudy").rglob("__init__.py"):
        if "lazy from" in file.read_text(encoding="utf-8") and file.parent.name != "studies":
            package = import_module(".".join(file.parent.relative_to(ROOT).parts))
            assert set(package.__all__) - named_in("python.md") == set()


def anchors(page):
    found = tokens(page)
    titles = (found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@each(PAGES)
def test_links_lead_somewhere(page):
    links = [each.attrs["href"] for each in inline(page, "link_open")]
    for link in [*links, *(each.attrs["src"] for each in inline(page, "image"))]:
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
