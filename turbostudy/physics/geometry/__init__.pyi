from .blade_row import BladeRow as BladeRow
from .writers import write_row as write_row
