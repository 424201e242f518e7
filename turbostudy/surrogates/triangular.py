"""The one operation in prediction that numpy lacks."""

from typing import Any

from scipy.linalg import solve_triangular

from turbostudy.arrays import Floats


def solve_lower(lower: Floats, right: Any) -> Any:
    """lower⁻¹ right. An array that records its operations, for export, takes the call itself."""
    if hasattr(right, "solved_by"):
        return right.solved_by(lower)
    return solve_triangular(lower, right, lower=True, check_finite=False)
