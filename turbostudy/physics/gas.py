"""A thermally perfect gas, and the relations of one-dimensional compressible flow. SI units; angles in degrees."""

import math
from typing import NamedTuple

from turbostudy.compiled import compiled

STANDARD_TEMPERATURE, STANDARD_PRESSURE = 288.15, 101325.0
SONIC_FLUX = 241.2  # kg/s through a square metre, of air from that state
GAMMA = 1.4  # of the Mach-number relations, which serve correlations that were fitted with it


class Gas(NamedTuple):
    """cp = c0 + c1·T + c2·T² + c3·T³ + c4·T⁴. Leave out c1 to c4 for constant cp."""

    constant: float
    c0: float
    c1: float = 0.0
    c2: float = 0.0
    c3: float = 0.0
    c4: float = 0.0


AIR = Gas(287.05, 1031.07, -0.257948, 0.000630946, -2.15029e-07, -4.822e-11)  # dry, 200 to 1000 K


@compiled
def specific_heat(gas: Gas, t: float) -> float:
    return gas.c0 + t * (gas.c1 + t * (gas.c2 + t * (gas.c3 + t * gas.c4)))


@compiled
def enthalpy(gas: Gas, t: float) -> float:
    return t * (gas.c0 + t * (gas.c1 * 0.5 + t * (gas.c2 * (1 / 3) + t * (gas.c3 * 0.25 + t * gas.c4 * 0.2))))


@compiled
def temperature(gas: Gas, h: float) -> float:
    t = h / specific_heat(gas, h * 0.001) if h < 1e6 else h / specific_heat(gas, 1000.0)
    for _ in range(8):
        step = (enthalpy(gas, t) - h) / specific_heat(gas, t)
        t -= step
        if abs(step) < 1e-4 * t:  # Newton's next step would be below 1e-9
            break
    return t


@compiled
def _entropy_function(gas: Gas, t: float) -> float:
    """∫cp dT/T, less its logarithmic part."""
    return t * (gas.c1 + t * (gas.c2 * 0.5 + t * (gas.c3 * (1 / 3) + t * gas.c4 * 0.25)))


@compiled
def pressure(gas: Gas, t: float, entropy: float) -> float:
    """Entropy is zero at the standard temperature and pressure."""
    rise = gas.c0 * math.log(t / STANDARD_TEMPERATURE) + _entropy_function(gas, t)
    return STANDARD_PRESSURE * math.exp((rise - _entropy_function(gas, STANDARD_TEMPERATURE) - entropy) / gas.constant)


@compiled
def sound_speed_squared(gas: Gas, t: float) -> float:
    cp = specific_heat(gas, t)
    return cp / (cp - gas.constant) * gas.constant * t


@compiled
def viscosity(t: float) -> float:
    """Of air, by Sutherland's law."""
    return 1.458e-6 * t * math.sqrt(t) / (t + 110.4)


def _ideal_work(gas: Gas, pressure_ratio: float) -> float:
    t = STANDARD_TEMPERATURE * pressure_ratio ** (2 / 7)
    for _ in range(4):
        t *= (pressure_ratio * STANDARD_PRESSURE / pressure(gas, t, 0.0)) ** (gas.constant / specific_heat(gas, t))
    return enthalpy(gas, t) - enthalpy(gas, STANDARD_TEMPERATURE)


def adiabatic_efficiency(pressure_ratio: float, temperature_ratio: float, gas: Gas = AIR) -> float:
    """Of a compression from the standard state; NaN if no work is done."""
    work = enthalpy(gas, temperature_ratio * STANDARD_TEMPERATURE) - enthalpy(gas, STANDARD_TEMPERATURE)
    return _ideal_work(gas, pressure_ratio) / work if work > 1e-3 else math.nan


def temperature_ratio(pressure_ratio: float, efficiency: float, gas: Gas = AIR) -> float:
    """The inverse of `adiabatic_efficiency`."""
    exit_enthalpy = enthalpy(gas, STANDARD_TEMPERATURE) + _ideal_work(gas, pressure_ratio) / efficiency
    return temperature(gas, exit_enthalpy) / STANDARD_TEMPERATURE


@compiled
def total_temperature_ratio(mach: float) -> float:
    """T0/T."""
    return 1 + 0.5 * (GAMMA - 1) * mach * mach


@compiled
def dynamic_head(mach: float) -> float:
    """(p0 - p)/p0."""
    return 1 - total_temperature_ratio(mach) ** (-GAMMA / (GAMMA - 1))


@compiled
def area_ratio(mach: float) -> float:
    """A/A*."""
    return (2 * total_temperature_ratio(mach) / (GAMMA + 1)) ** ((GAMMA + 1) / (2 * (GAMMA - 1))) / mach


@compiled
def normal_shock_recovery(mach: float) -> float:
    """The total-pressure ratio across a normal shock; 1 in subsonic flow."""
    if mach <= 1:
        return 1.0
    density_ratio = 0.5 * (GAMMA + 1) * mach * mach / total_temperature_ratio(mach)
    pressure_ratio = (2 * GAMMA * mach * mach - GAMMA + 1) / (GAMMA + 1)
    return math.exp((GAMMA * math.log(density_ratio) - math.log(pressure_ratio)) / (GAMMA - 1))


@compiled
def expanded_mach(mach: float, turning: float) -> float:
    """After a Prandtl-Meyer expansion through `turning` (up to 60°) from `mach` ≥ 1."""
    root = math.sqrt((GAMMA + 1) / (GAMMA - 1))
    x = math.sqrt(mach * mach - 1)
    wanted = root * math.atan(x / root) - math.atan(x) + math.radians(turning)
    x = max(x, (3.6 * wanted) ** (1 / 3), 1e-6)
    for _ in range(20):
        step = (root * math.atan(x / root) - math.atan(x) - wanted) / (1 / (1 + (x / root) ** 2) - 1 / (1 + x * x))
        x -= step
        if not abs(step) > 1e-4:
            break
    return math.sqrt(1 + x * x) if turning > 0 else mach
