//! The tools that `patchbay serve` offers.
