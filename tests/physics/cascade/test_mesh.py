import numpy as np
import pytest

from turbostudy.physics.cascade import TurbineSection
from turbostudy.physics.cascade.mesh import passage_mesh
from turbostudy.physics.cascade.outline import area


@pytest.mark.parametrize(
    "section",
    [TurbineSection(), TurbineSection(0, -72, -52, 1.3, 0.12, 0.015, 50, 10), TurbineSection(55, -62, -18, 1.6)],
)
def test_the_cells_fill_one_passage_and_its_periodic_sides_match(section):
    outline = section.outline(201)
    mesh = passage_mesh(outline, 1 / section.solidity)
    ends = {name: mesh.points[edges[:, :2]] for name, edges in mesh.patches.items()}
    assert ends["upper"] == pytest.approx(ends["lower"][:, ::-1] + 1j * mesh.pitch)
    assert np.diff(ends["outlet"]).sum() == pytest.approx(1j * mesh.pitch)
    length = ends["outlet"][0, 0].real - ends["inlet"][0, 0].real
    assert mesh.areas().min() > 0
    assert mesh.areas().sum() == pytest.approx(length * mesh.pitch - area(outline), rel=1e-3)
