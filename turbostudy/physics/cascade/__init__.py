"""Blade sections in cascade: their shapes, and correlations for their turning and loss."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
