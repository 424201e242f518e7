import pytest
from scipy.integrate import quad

from turbostudy.physics import gas
from turbostudy.physics.gas import AIR, Gas


@pytest.mark.parametrize(("t", "cp"), [(250, 1003.1), (300, 1004.9), (600, 1051.1), (900, 1120.9)])
def test_air_has_its_tabulated_specific_heat_and_consistent_integrals(t, cp):
    assert gas.specific_heat(AIR, float(t)) == pytest.approx(cp, abs=1)
    assert gas.temperature(AIR, gas.enthalpy(AIR, float(t))) == pytest.approx(t, rel=1e-9)
    rise = quad(lambda x: gas.specific_heat(AIR, x), 288.15, t)[0]
    assert gas.enthalpy(AIR, float(t)) - gas.enthalpy(AIR, 288.15) == pytest.approx(rise)
    entropy = quad(lambda x: gas.specific_heat(AIR, x) / x, 288.15, t)[0]
    assert gas.pressure(AIR, float(t), entropy) == pytest.approx(101325)


def test_efficiency_is_the_textbook_one_at_constant_specific_heat():
    perfect = Gas(287.0, 1004.5)
    assert gas.adiabatic_efficiency(2.0, 1.25, perfect) == pytest.approx((2 ** (2 / 7) - 1) / 0.25)
    assert gas.adiabatic_efficiency(20.0, gas.temperature_ratio(20.0, 0.85)) == pytest.approx(0.85)


def test_compressible_relations_match_the_tables():
    assert gas.area_ratio(2.0) == pytest.approx(1.6875)
    assert gas.normal_shock_recovery(2.0) == pytest.approx(0.7209, abs=1e-4)
    assert gas.expanded_mach(1.0, 26.380) == pytest.approx(2.0, abs=1e-4)
