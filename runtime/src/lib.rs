//! Loads compiled kernels and launches them.
