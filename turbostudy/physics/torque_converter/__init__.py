"""A three-element torque converter: its geometry and a mean-path model of its performance."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
