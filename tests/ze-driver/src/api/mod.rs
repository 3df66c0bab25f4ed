//! The entry points, one file for each kind of object.
//!
//! They share one safety contract: each pointer is null or valid for what the specification says
//! is read or written through it. Handles are never dereferenced, so any value is safe.

mod append;
mod context;
mod device;
mod driver;
mod event;
mod kernel;
mod list;
mod memory;
mod module;
mod queue;
mod tables;
