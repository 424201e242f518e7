"""A stand-in for your solver. The formulas are made up."""


def evaluate(exit_angle: float, blades: int, profile: str) -> dict[str, float]:
    loading = (48 - exit_angle) / blades
    if loading > 1.1:
        raise RuntimeError("the flow separated and the solver did not converge")
    thin = profile == "dca"
    return {
        "efficiency": 0.95 - 0.09 * loading**2 - 0.0004 * (exit_angle - 25) ** 2 + 0.006 * thin,
        "mass": blades * (0.105 if thin else 0.12) * (1 + 0.01 * (35 - exit_angle)),
        "stall_margin": 0.42 - 0.3 * loading - 0.03 * thin,
    }
