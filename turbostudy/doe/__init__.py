"""Design spaces, designs of experiments, and their analysis."""

lazy from turbostudy.doe.classical import (
    box_behnken_design,
    central_composite_design,
    definitive_screening_design,
    fractional_factorial_design,
    full_factorial_design,
    plackett_burman_design,
)
lazy from turbostudy.doe.curves import main_effects
lazy from turbostudy.doe.design import Design
lazy from turbostudy.doe.distributions import Scatter, Spread, propagate
lazy from turbostudy.doe.factorial import fractional_factorial, full_factorial, plackett_burman
lazy from turbostudy.doe.hypercube import hypercube_design, latin_hypercube
lazy from turbostudy.doe.intervals import ModelError
lazy from turbostudy.doe.morris import morris_design, morris_effects, morris_indices
lazy from turbostudy.doe.optimal import d_optimal_design
lazy from turbostudy.doe.orthogonal import is_orthogonal, orthogonal_array, orthogonal_design
lazy from turbostudy.doe.quality import Quality, alias_table, design_quality
lazy from turbostudy.doe.response_surface import box_behnken, central_composite, definitive_screening
lazy from turbostudy.doe.sequences import halton_sequence, sequence_design, sobol_sequence
lazy from turbostudy.doe.shapley import dependence, shapley_effects
lazy from turbostudy.doe.sobol import SobolIndices, saltelli_design, sobol_effects, sobol_indices
lazy from turbostudy.doe.space import Space
lazy from turbostudy.doe.taguchi import confirmation_run, level_means, signal_to_noise
lazy from turbostudy.doe.variables import Choice, Continuous, Levels
lazy from turbostudy.doe.variance_analysis import Anova, anova, is_balanced

__all__ = [
    "Anova",
    "Choice",
    "Continuous",
    "Design",
    "Levels",
    "ModelError",
    "Quality",
    "Scatter",
    "SobolIndices",
    "Space",
    "Spread",
    "alias_table",
    "anova",
    "box_behnken",
    "box_behnken_design",
    "central_composite",
    "central_composite_design",
    "confirmation_run",
    "d_optimal_design",
    "definitive_screening",
    "definitive_screening_design",
    "dependence",
    "design_quality",
    "fractional_factorial",
    "fractional_factorial_design",
    "full_factorial",
    "full_factorial_design",
    "halton_sequence",
    "hypercube_design",
    "is_balanced",
    "is_orthogonal",
    "latin_hypercube",
    "level_means",
    "main_effects",
    "morris_design",
    "morris_effects",
    "morris_indices",
    "orthogonal_array",
    "orthogonal_design",
    "plackett_burman",
    "plackett_burman_design",
    "propagate",
    "saltelli_design",
    "sequence_design",
    "shapley_effects",
    "signal_to_noise",
    "sobol_effects",
    "sobol_indices",
    "sobol_sequence",
]
