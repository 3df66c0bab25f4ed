//! Each call to the Level Zero test driver fails in turn, in each way that it can.

mod command;
mod habits;
#[path = "../support/kernels.rs"]
#[allow(dead_code)]
mod kernels;
mod library;
mod rules;
mod sweep;
