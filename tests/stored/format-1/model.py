def evaluate(angle, blades, profile):
    if angle > 34:
        raise RuntimeError("separated")
    return {"gain": blades / 30 - (angle / 28 - 1) ** 2 + 0.1 * (profile == "dca")}
