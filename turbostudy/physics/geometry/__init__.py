"""Blades in three dimensions, and the files that meshers and CAD read."""

lazy from turbostudy.physics.geometry.blade_row import BladeRow
lazy from turbostudy.physics.geometry.writers import write_row

__all__ = ["BladeRow", "write_row"]
