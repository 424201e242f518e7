from .blade_row import BladeRow as BladeRow
