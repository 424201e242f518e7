"""The constants of the correlations: their published values, and how far data may move them."""

from typing import NamedTuple


class Constant(NamedTuple):
    frozen: float  # in the correlations as published
    prior: float  # where fitting starts
    doubt: float  # the prior's standard deviation
    low: float  # its bound
    meaning: str


_FREE = -float("inf")

# Each multiplies the term of its name in `correlations`.
DEVIATION_TERMS = {
    "lieblein": Constant(1, 0, 0.1, 0, "Lieblein's reference deviation"),
    "rotor_carter": Constant(0, 1.1, 0.2, 0, "Carter's rule, in rotors"),
    "stator_carter": Constant(0, 1, 0.2, 0, "Carter's rule, in stators"),
    "rotor_incidence": Constant(1, 2, 1, 0, "incidence above the reference, in rotors"),
    "stator_incidence": Constant(1, 2, 1, 0, "incidence above the reference, in stators"),
    "acceleration": Constant(1, 0.5, 0.4, 0, "the AVDR term on Vm2/Vm1"),
    "contraction": Constant(0, 0.4, 0.4, 0, "the AVDR term on ρ2Vm2/ρ1Vm1"),
    "rotor_offset": Constant(0, 0, 1, _FREE, "degrees, in rotors"),
    "stator_offset": Constant(0, 0, 1, _FREE, "degrees, in stators"),
    "rotor_walls": Constant(0, 0, 1.5, _FREE, "degrees, at a rotor's hub and tip"),
    "stator_casing": Constant(0, 0, 1.5, _FREE, "degrees, at a stator's casing"),
    "stator_hub": Constant(0, 0, 1.5, _FREE, "degrees, at a stator's hub"),
    "aspect": Constant(0, 0, 1.5, _FREE, "degrees, for each unit of chord over span above 0.7"),
    "choking": Constant(0, 0, 1, _FREE, "degrees, as a rotor's throat fills"),
}
LOSS_TERMS = {
    "profile": Constant(1, 1, 0.4, 0, "Lieblein's profile loss at reference incidence"),
    "bucket": Constant(1, 0, 0.1, 0, "Aungier's Mach-number and incidence increments"),
    "thickness": Constant(0, 0, 0.2, 0, "thickness over pitch"),
    "stator_base": Constant(0, 0, 0.015, 0, "a constant, in stators"),
    "rotor_stalling": Constant(0, 1.5, 0.7, 0, "the low-speed bucket's stall side, in rotors"),
    "tip_stalling": Constant(0, 0, 1.5, 0, "the same, times span squared"),
    "stator_stalling": Constant(0, 1.5, 1, 0, "the low-speed bucket's stall side, in stators"),
    "negative_incidence": Constant(0, 1, 1, 0, "its choke side, times Mach number squared"),
    "shock": Constant(1, 0.6, 0.3, 0, "Miller, Lewis and Hartmann's shock loss"),
    "end_wall": Constant(1, 0.5, 0.3, 0, "Howell's end-wall loss"),
    "hub_loading": Constant(0, 0, 0.1, 0, "diffusion factor, at a rotor's hub"),
    "casing_layer": Constant(0, 0, 0.05, 0, "a constant, at a stator's casing"),
    "clearance": Constant(1, 1, 0.3, 0, "Aungier's leakage loss"),
    "tip_loading": Constant(0, 0, 0.3, 0, "diffusion factor squared, at a rotor's tip"),
    "shroud": Constant(1, 1, 0.1, 0, "a part-span shroud's drag"),
}
PASSAGE = {
    "rotor_blockage": Constant(0.015, 0.025, 0.01, 0, "blockage behind a rotor, above the inlet's"),
    "stator_blockage": Constant(0.01, 0.01, 0.007, 0, "blockage behind a stator, above the inlet's"),
    "wake_blockage": Constant(0, 0.05, 0.1, 0, "blockage for each unit of a row's mean loss"),
    "rotor_discharge": Constant(0.985, 0.985, 0.007, 0, "the open share of a rotor's throat"),
    "stator_discharge": Constant(0.985, 0.985, 0.015, 0, "the open share of a stator's throat"),
    "shock_share": Constant(1, 1.1, 0.05, 0, "the loss ahead of the throat, in shock losses"),
}
CONSTANTS = DEVIATION_TERMS | LOSS_TERMS | PASSAGE

LOSS_SOURCES = {
    "Profile": ("profile", "thickness", "stator_base"),
    "Incidence": ("bucket", "rotor_stalling", "tip_stalling", "stator_stalling", "negative_incidence"),
    "Shock": ("shock",),
    "End walls": ("end_wall", "hub_loading", "casing_layer"),
    "Tip and clearance": ("clearance", "tip_loading"),
    "Shroud": ("shroud",),
}
