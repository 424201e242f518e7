import numpy as np
import pytest

from turbostudy.errors import RunFailed
from turbostudy.physics.cfd import ConverterCurve, ConverterPoint, ConverterSettings, read_converter, read_dataset
from turbostudy.physics.torque_converter import Converter, MeasuredCurve, calibrate

RATIOS = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85])


def torques(converter, *, freewheel=False):
    curve = converter.circuit.curve(RATIOS, freewheel=freewheel)
    return np.column_stack([curve.pump_torque, curve.turbine_torque, curve.stator_torque])


def write_case(folder, converter, divided=(1, 1, 1)):
    folder.mkdir(parents=True)
    for ratio, row in zip(RATIOS, torques(converter) / divided, strict=True):
        lines = (f"{i} {' '.join(map(str, row * (1 + np.exp(-i / 4))))}\n" for i in range(1, 100))
        header = '"t"\n"Iteration" "etc.."\n("Iteration" "impeller-torque" "turbine-torque" "stator-torque")\n'
        (folder / f"sr_{ratio}.out").write_text(header + "".join(lines))


@pytest.mark.parametrize("freewheel", [False, True])
@pytest.mark.parametrize("signed", [lambda t: t, lambda t: -t, lambda t: t * [1, -1, 1], np.abs])
def test_every_sign_convention_gives_the_models_own_figures(signed, freewheel):
    converter = Converter()
    rows = zip(RATIOS, signed(torques(converter, freewheel=freewheel)), strict=True)
    curve = ConverterCurve(ConverterPoint.of_torques(ratio, *row, pump_speed=2000, diameter=250) for ratio, row in rows)
    exact, found = converter.circuit.characteristics(), curve.characteristics()
    for name in ("stall_torque_ratio", "peak_efficiency", "stall_k_factor"):
        assert found[name] == pytest.approx(exact[name], rel=2e-3)
    assert curve["torque_factor"] == pytest.approx(converter.circuit.curve(RATIOS, freewheel=freewheel).torque_factor)
    assert (curve["past_coupling"] == (exact["coupling_speed_ratio"] < RATIOS) & (not freewheel)).all()


def test_single_passages_are_out_of_balance_until_their_counts_are_given(tmp_path):
    write_case(tmp_path / "case", Converter(), (31, 29, 21))
    with pytest.raises(RunFailed, match=r"out of balance.*passages"):
        read_converter(tmp_path / "case")
    settings = ConverterSettings(passages={"pump": 31, "turbine": "blades", "stator": 21})
    curve = read_converter(tmp_path / "case", settings, {"blades": 29})
    assert curve["pump_torque"] == pytest.approx(torques(Converter())[:, 0], rel=1e-6)


def test_a_folder_of_exports_is_a_dataset_and_a_curve_to_calibrate_to(tmp_path):
    angles = [38.0, 41.0, 44.0]
    for number, angle in enumerate(angles, 1):
        write_case(tmp_path / f"design_{number}_blades=29", Converter(exit_angle=angle, shock_factor=1.2))
    (tmp_path / "designs.csv").write_text("run,exit_angle\n3,44\n1,38\n2,41\n")
    (tmp_path / "design_3_blades=29/sr_0.4.out").write_text('("Iteration" "pump" "turbine" "stator")\n1 1 5 1\n')
    dataset = read_dataset(tmp_path)
    assert (dataset.numbers("exit_angle").tolist(), dataset.texts("blades")) == (angles, ["29"] * 3)
    exact = Converter(shock_factor=1.2).circuit.characteristics()["stall_torque_ratio"]
    assert dataset.numbers("stall_torque_ratio")[1:] == pytest.approx([exact, np.nan], nan_ok=True)
    assert "out of balance" in dataset.fault(3, "stall_torque_ratio")
    fit = calibrate(Converter(), MeasuredCurve.read(tmp_path / "design_2_blades=29"), ["shock_factor"])
    assert fit.fitted["shock_factor"] == pytest.approx(1.2, rel=0.03)
