"""What CFD solvers export: reading it, and reducing it to values."""

lazy from turbostudy.physics.cfd.cases import Dataset, read_dataset
lazy from turbostudy.physics.cfd.converter import ConverterCurve, ConverterPoint
lazy from turbostudy.physics.cfd.converter_exports import read_converter
lazy from turbostudy.physics.cfd.converter_settings import ConverterSettings
lazy from turbostudy.physics.cfd.exports import read_export
lazy from turbostudy.physics.cfd.history import History, Monitor
lazy from turbostudy.physics.cfd.settling import Unsettled, settled_value

__all__ = [
    "ConverterCurve",
    "ConverterPoint",
    "ConverterSettings",
    "Dataset",
    "History",
    "Monitor",
    "Unsettled",
    "read_converter",
    "read_dataset",
    "read_export",
    "settled_value",
]
