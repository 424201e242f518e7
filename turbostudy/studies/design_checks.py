"""What a study's designs and sensitivity ask of its other tables."""

from turbostudy.doe.space import Space
from turbostudy.errors import InputError
from turbostudy.studies.study import Study


def check_designs(study: Study, space: Space, *, statistics: bool) -> None:
    """`statistics` says that the study reads a statistic over tolerances."""
    if study.validation is not None and study.validation.kind == "adaptive":
        raise InputError("validation: kind 'adaptive' follows the models, so it cannot test them; use another")
    if study.design.kind == "adaptive" and study.surrogate.responses == []:
        raise InputError("design: kind 'adaptive' needs a model to improve; name a response in surrogate.responses")
    if getattr(study.design, "noise", None) and study.optimize is not None:
        raise InputError(
            "design.noise: the optimiser would choose the noise too; remove [optimize], and state the aim as in "
            'sensitivity.signal_to_noise = { efficiency = "larger" }'
        )
    for stage, section in (("design", study.design), ("validation", study.validation)):
        if space.pool is not None and getattr(section, "replicates", 1) > 1:
            raise InputError(
                f"{stage}.replicates: a table gives one result a design; remove it, or use turbostudy analyze, "
                "which takes repeated rows as replicates"
            )
    if study.sensitivity.source == "evaluator":
        if not study.may_be_cheap:
            raise InputError(
                f"sensitivity.source = 'evaluator' makes thousands of unrecorded calls, which an evaluator of kind "
                f"'{study.evaluator.kind}' cannot take; remove it, or use a design of kind 'saltelli' or 'morris'"
            )
        if statistics:
            raise InputError(
                "sensitivity.source = 'evaluator' cannot give a statistic over tolerances, which comes from "
                "surrogates; remove one or the other"
            )
        if space.limits:
            raise InputError(
                "sensitivity.source = 'evaluator' would call it on designs that break "
                f"'{space.limits[0].text}'; remove one or the other"
            )
