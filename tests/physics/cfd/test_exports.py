import numpy as np
import pytest

from turbostudy.errors import InputError
from turbostudy.physics.cfd import Monitor, Unsettled, read_dataset, read_export, settled_value

STEPS = np.arange(1.0, 1001)
NOISE = np.random.default_rng(0).normal(size=1000)


@pytest.mark.parametrize(
    ("file", "column", "last", "unit"),
    [
        ("fluent_torque_converter_multi.out", "t_estator", -621.1846484084714, ""),
        ("fluent_fan_DP1_monitors.csv", "total-to-static-pressure", 49.83110296905695, ""),
        ("starccm_moment_monitor.csv", "Pitch_Moment", 603352.3449736651, "N-m"),
        ("starccm_multi_monitor.csv", "S3R", -26975.83059008842, "N"),
        ("openfoam_com_force.dat", "total_y", -824.7788, "N"),
        ("openfoam_com_moment.dat", "total_z", 2175.776, "N*m"),
        ("openfoam_org_forces.dat", "moment_total_z", 2.404158 - 0.09775201, "N*m"),
        ("openfoam_org_forces_porous.dat", "force_total_x", -30.49764 + 1.080783, "N"),
        ("su2_history.csv", "rms[Rho]", -2.402980618, ""),
    ],
)
def test_solvers_own_histories_are_read(shared_data, file, column, last, unit):
    monitor = read_export(shared_data / "exports" / file)[column]
    assert (monitor.values[-1], monitor.unit) == (pytest.approx(last), unit)


def test_real_histories_settle_or_fail(shared_data):
    folder = shared_data / "exports"
    torque = settled_value(read_export(folder / "fluent_fan_DP1_torque-rfile.out")["torque"])
    assert torque == pytest.approx(
        read_export(folder / "fluent_fan_DesignPoints.csv").numbers("torque-op")[1], rel=0.01
    )
    assert settled_value(read_export(folder / "fluent_report-def-0-rfile.out")["report-def-0"]) == pytest.approx(
        334.3, abs=0.1
    )
    for file, column in [
        ("su2_history.csv", "CD"),
        ("fluent_torque_converter_multi.out", "t_bomba"),
        ("starccm_moment_monitor.csv", "Pitch_Moment"),
        ("openfoam_com_force.dat", "total_x"),
    ]:
        with pytest.raises(Unsettled):
            settled_value(read_export(folder / file)[column])


def test_other_tools_tables_of_designs_are_read(shared_data):
    folder = shared_data / "exports"
    assert read_dataset(folder / "dakota_tabular_windows.dat").numbers("stress")[[0, -1]].tolist() == [600, 660]
    log = read_dataset(folder / "workbench_matdesigner_DesignPointLog.csv")
    assert (log.numbers("Young's Modulus").tolist(), log.unit("Young's Modulus")) == ([1e10, 1.2e10, 1.6e10], "Pa")
    for file, reason in [("workbench_invalidated_DesignPointLog.csv", "valid"), ("su2_history_header_only.csv", "row")]:
        with pytest.raises(InputError, match=reason):
            read_export(folder / file)


def test_cfx_design_manager_and_series_with_their_own_iterations(tmp_path):
    def export(text):
        (tmp_path / "e.csv").write_text(text)
        return read_export(tmp_path / "e.csv")

    cfx = export('"ACCUMULATED TIMESTEP","USER POINT,Pressure Ratio"\n1,1.5\n2,1.6\n')
    assert cfx["Pressure Ratio"].values.tolist() == [1.5, 1.6]
    star = export('"A Monitor: Iteration","A Monitor: A Monitor (N)","B Monitor: Iteration","B Monitor: B Monitor"\n'
                  "1,5,10,7\n2,6,20,8\n3,4,,\n")  # fmt: skip
    assert (star["A"].steps.tolist(), star["B"].steps.tolist()) == ([1, 2, 3], [10, 20])
    assert export('"Design#","State","Torque (N-m)"\n1,"Completed",5\n2,"Error",\n').unit("Torque") == "N-m"
    su2 = export('"Time_Iter","Outer_Iter","Inner_Iter","CD"\n0,0,0,1.5\n0,0,1,1.25\n')
    assert su2["CD"].values.tolist() == [1.5, 1.25]


def test_openfoam_restarts_replace_what_they_overlap(tmp_path):
    for name, rows in {
        "0/surfaceFieldValue.dat": "1 1 (1 2 3)\n2 2 (1 2 3)\n3 99 (1 2 3)\n10 99 (1 2",
        "2/surfaceFieldValue.dat": "3 98 (1 2 3)\n4 98 (1 2 3)\n",
        "2/surfaceFieldValue_2.dat": "3 3 (4 5 6)\n",
        "10/surfaceFieldValue.dat": "",
    }.items():
        (file := tmp_path / "postProcessing/outlet" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# Region type : patch outlet\n# Time\tareaAverage(p)\tareaAverage(U)\n{rows}")
    history = read_export(tmp_path / "postProcessing/outlet/0/surfaceFieldValue.dat")
    assert history["areaAverage(p)"].values.tolist() == [1, 2, 3]
    assert history["areaAverage(U)_y"].values.tolist() == [2, 2, 5]


@pytest.mark.parametrize(
    "values",
    [
        np.full(1000, 5.0),
        5 + 1e6 * np.exp(-STEPS / 20),
        5 - 4 * np.exp(-STEPS / 100),
        5 + 0.5 * np.sin(STEPS / 13),
        5 + 0.1 * NOISE + 3 * np.exp(-STEPS / 50),
        5 + 3 * np.exp(-STEPS / 120) * np.cos(STEPS / 20),
    ],
)
def test_a_settled_history_gives_its_limit_in_any_unit(values):
    for factor in (1, -1e-6):
        assert settled_value(Monitor(STEPS, factor * values)) == pytest.approx(5 * factor, rel=3e-3)


@pytest.mark.parametrize(
    "values",
    [
        5 + 3e-4 * STEPS,
        5 + np.cos((STEPS - 950) / 60),
        5 - 4 * np.exp(-STEPS / 400),
        5 + 1e-3 * STEPS + 0.05 * NOISE,
        5 + 1e-3 * STEPS + 0.3 * np.sin(STEPS / 5),
        5 + 1e-3 * np.exp(STEPS / 150) * np.sin(STEPS),
        np.where(STEPS < 997, 5, 50.0),
        np.where(STEPS < 997, 5, np.nan),
    ],
)
def test_a_drifting_or_diverged_history_has_no_value(values):
    with pytest.raises(Unsettled):
        settled_value(Monitor(STEPS, values))


def test_a_quantity_that_settles_at_zero_is_not_taken_to_drift():
    for values in (np.exp(-STEPS / 20), np.sin(STEPS / 5), 1e-3 * NOISE):
        assert settled_value(Monitor(STEPS, values)) == pytest.approx(0, abs=1e-3)
