"""The study file, evaluators, executors, the journal and stored results."""

lazy from turbostudy.studies.journal import Journal
lazy from turbostudy.studies.outcome import Outcome
lazy from turbostudy.studies.results import Result
lazy from turbostudy.studies.study import Study

__all__ = ["Journal", "Outcome", "Result", "Study"]
