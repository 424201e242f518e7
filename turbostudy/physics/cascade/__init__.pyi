from .sections import BladeSection as BladeSection
