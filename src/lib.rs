//! Fence litmus tests, scan, sort and a grid barrier for Intel GPUs.
