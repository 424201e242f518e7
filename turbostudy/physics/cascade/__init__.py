"""Blade sections in cascade: their shapes, and correlations for their turning and loss."""

lazy from turbostudy.physics.cascade.blade_to_blade import BladeToBlade
lazy from turbostudy.physics.cascade.coordinates import TabulatedSection
lazy from turbostudy.physics.cascade.correction import Correction
lazy from turbostudy.physics.cascade.correlations import correlate
lazy from turbostudy.physics.cascade.flow import Inflow, Performance
lazy from turbostudy.physics.cascade.model import Cascade
lazy from turbostudy.physics.cascade.sections import BladeSection
lazy from turbostudy.physics.cascade.turbine_section import TurbineSection

__all__ = [
    "BladeSection",
    "BladeToBlade",
    "Cascade",
    "Correction",
    "Inflow",
    "Performance",
    "TabulatedSection",
    "TurbineSection",
    "correlate",
]
