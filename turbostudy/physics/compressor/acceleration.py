"""Anderson acceleration of a fixed-point iteration (Walker and Ni 2011)."""

import numpy as np
from scipy.linalg.lapack import dposv

from turbostudy.arrays import Floats


class Anderson:
    """Proposes the state that the last `depth` steps, taken as linear, say has the smallest residual."""

    def __init__(self, scale: Floats, depth: int, damping: float) -> None:
        self.scale, self.depth, self.damping = scale, depth, damping
        self.residuals, self.images = np.zeros((2, depth, len(scale)))
        self.gram = np.zeros((depth, depth))
        self.forget()

    def forget(self) -> None:
        self.count = 0
        self.last: tuple[Floats, Floats] | None = None

    def propose(self, state: Floats, step: Floats) -> Floats:
        residual, image = step * self.scale, state + self.damping * step
        last, self.last = self.last, (residual, image)
        if last is None or not self.depth:
            return image.copy()
        slot = self.count % self.depth
        self.count += 1
        used = min(self.count, self.depth)
        self.residuals[slot], self.images[slot] = residual - last[0], image - last[1]
        self.gram[slot] = self.gram[:, slot] = self.residuals @ self.residuals[slot]
        self.gram[slot, slot] *= 1 + 1e-8
        _, mixture, failed = dposv(self.gram[:used, :used], self.residuals[:used] @ residual)
        return image.copy() if failed else image - mixture @ self.images[:used]
