"""A three-element torque converter: its geometry and a mean-path model of its performance."""

lazy from turbostudy.physics.torque_converter.blade import Blade, Profile
lazy from turbostudy.physics.torque_converter.calibration import MeasuredCurve, calibrate
lazy from turbostudy.physics.torque_converter.conic import Conic
lazy from turbostudy.physics.torque_converter.converter import Converter
lazy from turbostudy.physics.torque_converter.mean_path import Circuit, Row
lazy from turbostudy.physics.torque_converter.torus import Meridian, Torus

__all__ = [
    "Blade",
    "Circuit",
    "Conic",
    "Converter",
    "MeasuredCurve",
    "Meridian",
    "Profile",
    "Row",
    "Torus",
    "calibrate",
]
