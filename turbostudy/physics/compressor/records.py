"""The records that compiled code works on. SI units; angles in degrees unless a field says otherwise.

Arrays of them are (stations, streamlines) or (rows, streamlines), from inlet to exit and from hub to casing.
A blade element's angles are in its row's frame, signed so that camber is positive; 1 is its inlet and 2 its exit.
"""

from typing import Any

import numpy as np

type Records = Any  # a numpy array of one of these types, or one item of it


def _record(floats: str, integers: str = "") -> np.dtype:
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()])


# `share` is the part of the inlet flow not yet bled. Blockage is `blockage`, plus `wake` times the mean loss of row
# `behind`. `row` is the row whose trailing edge this is, or -1. `mixing` is the eddy diffusivity over Vm, in m.
STATION = _record("z_hub r_hub z_tip r_tip share blockage wake mixing", "row behind")

# Wθ = sense·Vm·tan β. `speed` is 1 for a rotor. `discharge` and `shock_share` scale the throat's capacity.
ROW = _record("speed sense discharge shock_share", "edge")

# `bend` is G/Vm², the streamline's acceleration along the station; `normal` is cos(slope + lean).
# At a station, Vθ = carried + tangent·Vm and h = reserve - (1 + tangent²)·Vm²/2. `passed` is the flow inside
# the streamline if there were no blockage, and `open` is one less the blockage.
NODE = _record("z r vm vt t p h0 entropy bend normal step carried tangent reserve passed open")

# Thicknesses and the throat are in chords and pitches, as in `BladeSection`; `span` is the fraction from the hub.
# `gap` is the clearance over the height: at the casing for a rotor, at the hub for a stator.
SECTION_FIELDS = (
    "metal_in metal_out stagger solidity thickness leading_edge thickness_position camber_position chord shape "
    "throat throat_position shock_angle incidence_ref lieblein carter choke_range stall_range stall_ratio "
    "span height gap rotor number shroud_span shroud_thickness"
)
# `swirl_change` is the drop in Wθ that does work, over W1. `choke` is the flow over the throat's capacity.
# `shock` is the passage shock's loss coefficient, and `row_velocity_ratio` the row's mean Vm2/Vm1.
FLOW_FIELDS = (
    "beta1 beta2 mach1 mach2 velocity_ratio row_velocity_ratio speed_ratio swirl_change diffusion mvdr reynolds "
    "choke shock"
)
SECTION = _record(SECTION_FIELDS)
ELEMENT = _record(f"{SECTION_FIELDS} {FLOW_FIELDS}")


def as_floats(records: Records) -> Any:
    """The same memory, with a last axis for the fields."""
    return records.view(np.float64).reshape(*records.shape, len(records.dtype))
