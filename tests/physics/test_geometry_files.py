from collections import Counter

import numpy as np
import pandas as pd
import pytest

from turbostudy.physics.geometry import write_row
from turbostudy.physics.torque_converter import Converter
from turbostudy.physics.torque_converter.solids import blade_rows

CONVERTER = Converter(bias_angle=3.0)
ROWS = {row.name: row for row in blade_rows(CONVERTER)}


def triangles(path):
    facets = np.frombuffer(path.read_bytes(), np.dtype([("floats", "<f4", 12), ("spare", "<u2")]), offset=84)
    assert len(facets) == int.from_bytes(path.read_bytes()[80:84], "little")
    return facets["floats"][:, 3:].reshape(-1, 3, 3).astype(float)


@pytest.mark.parametrize("name", ROWS)
def test_an_stl_is_a_closed_skin_round_the_sheets_volume(name, tmp_path):
    skin = triangles(*write_row(ROWS[name], tmp_path, "stl"))
    edges = Counter((tuple(each[i]), tuple(each[i - 1])) for each in skin for i in range(3))
    assert all(count == edges[end, start] == 1 for (start, end), count in edges.items())
    blade = getattr(CONVERTER, name)
    camber = np.linspace(*blade.camber_surface(), 30)
    diagonals = camber[1:, 1:] - camber[:-1, :-1], camber[1:, :-1] - camber[:-1, 1:]
    area = np.linalg.norm(np.cross(*diagonals), axis=-1).sum() / 2
    assert np.linalg.det(skin).sum() / 6 == pytest.approx(area * blade.thickness, rel=0.02)


def test_every_format_holds_the_same_points(tmp_path):
    row = ROWS["turbine"]
    points = pd.read_csv(*write_row(row, tmp_path, "csv", wheel=True, unit="m"))
    assert points["blade"].max() == 29
    first, second = (points[points["blade"] == blade].to_numpy()[:, 2:] for blade in (1, 2))
    assert np.angle((second[:, :2] @ [1, 1j]) / (first[:, :2] @ [1, 1j])) == pytest.approx(2 * np.pi / 29, abs=1e-6)
    profile, hub, _ = write_row(row, tmp_path, "curve", unit="m")
    loops = np.loadtxt(profile).reshape(len(row.sections), -1, 3)
    assert (loops[:, 0] == loops[:, -1]).all()
    assert loops[:, :-1].reshape(-1, 3) == pytest.approx(first)
    leading = loops[0, 0]
    assert np.loadtxt(hub)[1] == pytest.approx([np.hypot(*leading[:2]), 0, leading[2]], abs=1e-8)
    (ibl,) = write_row(row, tmp_path, "ibl", unit="m")
    assert ibl.read_text().startswith("open\narclength\n\nbegin section ! 1\nbegin curve\n")
    assert set(map(tuple, np.loadtxt(ibl, comments=["open", "arclength", "begin"]))) == set(map(tuple, first))


def test_the_command_writes_the_baseline_of_a_study(command, tmp_path):
    study = (
        "[variables]\nblades = { levels = [25, 27] }\n[evaluator]\nkind = 'torque_converter'\n[baseline]\nblades = 25"
    )
    (tmp_path / "s.toml").write_text(study)
    assert command("geometry", "s.toml", "--format", "csv", "--wheel")[0] == 0
    assert pd.read_csv(tmp_path / "s_results/geometry/baseline/turbine.csv")["blade"].max() == 25
    assert "no such run" in command("geometry", "s.toml", "--run", "3")[2]
