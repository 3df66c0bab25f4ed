//! Tests that need the crate's insides: tile shapes, schedules and the host references.

mod floats;
mod in_place;
mod interference;
mod properties;
mod schedules;
mod scratch;
