"""Turbomachinery models that answer in milliseconds."""
