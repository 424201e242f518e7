"""What it takes to get the same results again."""

import json

from turbostudy.reports.blocks import Code, Section, Text
from turbostudy.studies.results import Result


def build(result: Result) -> Section:
    found = result.summary["provenance"]
    versions = ", ".join(f"{name} {version}" for name, version in found["versions"].items())
    given = found.get("study") or json.dumps(found["arguments"], indent=2, ensure_ascii=False)
    return Section("To reproduce", [Text(f"Seed {found['seed']}; {versions}."), Code(given)])
