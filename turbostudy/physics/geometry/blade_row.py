"""A row of blades as points. Metres; z is the machine's axis, and rotors turn from x towards y."""

from dataclasses import dataclass

import numpy as np

from turbostudy.arrays import Floats


@dataclass(frozen=True, eq=False)
class BladeRow:
    """A row of blades as points in space, in metres.

    `sections` is (sections, 2 n, 3): x, y and z round one blade, from hub to shroud.

    A section runs from the leading edge along one side in n points, and back along the other in n more, so that
    points i and 2 n - 1 - i face each other across the blade. No point is repeated.
    `hub` and `shroud` are (points, 2): z and radius of the walls, in the direction of flow, beyond both edges.
    """

    name: str
    count: int
    sections: Floats
    hub: Floats
    shroud: Floats

    def wheel(self) -> Floats:
        """(blades, sections, points, 3): every blade of the row."""
        x, y, z = np.moveaxis(self.sections, -1, 0)
        turned = (x + 1j * y) * np.exp(2j * np.pi * np.arange(self.count) / self.count)[:, None, None]
        return np.stack([turned.real, turned.imag, np.broadcast_to(z, turned.shape)], axis=-1)
