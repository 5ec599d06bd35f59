//! `liboven_launcher.so`, which launches the kernels of the libraries that `oven build` writes.
//! `include/oven_launcher.h` declares and documents what it exports.

mod cache;
mod choice;
mod config;
mod device;
mod launch;
mod memory;
mod memrefs;
mod status;
mod table;
