//! Measures that are computed pair by pair or lane by lane.

pub(crate) mod tiles;
