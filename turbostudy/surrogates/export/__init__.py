"""Fitted models as programs that run without turbostudy.

A model's own prediction code is traced into a handful of array steps, and each language knows only those
steps. So a new model needs nothing here, and cannot disagree with its export.
"""

from turbostudy.surrogates.export.c_source import c_source
from turbostudy.surrogates.export.program import Program, program_of
from turbostudy.surrogates.export.python_source import python_source

__all__ = ["Program", "c_source", "program_of", "python_source"]
