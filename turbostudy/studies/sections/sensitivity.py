"""The study file's `[sensitivity]`."""

from typing import Literal

from turbostudy.settings import OneOrMore, Section


class SensitivitySection(Section):
    methods: OneOrMore[Literal["morris", "sobol"]] = ["morris", "sobol"]  # noqa: RUF012
