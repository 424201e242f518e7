"""Axial compressors: a streamline-curvature solver, and the closures that give it loss and deviation."""

lazy from turbostudy.physics.compressor.closure_files import load_closure, save_closure
lazy from turbostudy.physics.compressor.design import design_blades
lazy from turbostudy.physics.compressor.iteration import NotConverged
lazy from turbostudy.physics.compressor.machine import Machine, Row
lazy from turbostudy.physics.compressor.machine_file import load_machine
lazy from turbostudy.physics.compressor.point import OperatingPoint
lazy from turbostudy.physics.compressor.solver import Compressor, checked
lazy from turbostudy.physics.compressor.speed_line import SpeedLine
lazy from turbostudy.physics.compressor.uncertainty import doubt
lazy from turbostudy.physics.compressor.variation import parameters, varied

__all__ = [
    "Compressor",
    "Machine",
    "NotConverged",
    "OperatingPoint",
    "Row",
    "SpeedLine",
    "checked",
    "design_blades",
    "doubt",
    "load_closure",
    "load_machine",
    "parameters",
    "save_closure",
    "varied",
]
