//! Loads a shared library from memory, so that no file is left behind and none must allow execution.

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustix::fs::{MemfdFlags, memfd_create};

/// A shared library of host code, which stays loaded as long as this does.
pub struct HostLibrary(Library);

impl HostLibrary {
    /// Loads one that the compiler has made.
    pub fn load(code: &[u8]) -> crate::Result<Self> {
        load(code).map(Self).map_err(super::system)
    }

    /// Where one of its symbols is.
    pub fn address_of(&self, name: &str) -> crate::Result<*const ()> {
        // SAFETY: any symbol has an address.
        unsafe { self.0.get(name.as_bytes()) }.map(|symbol| *symbol).map_err(super::system)
    }
}

pub(super) fn load(code: &[u8]) -> Result<Library, Box<dyn Error>> {
    let mut file = File::from(memfd_create("oven-kernel", MemfdFlags::CLOEXEC)?);
    file.write_all(code)?;
    // For a path that it has loaded, `dlopen` gives the same library again, and the next file may get
    // this one's descriptor. So the path spells the file's inode, in steps that lead nowhere.
    let inode = file.metadata()?.ino();
    let steps = (0..u64::BITS).map(|bit| if inode >> bit & 1 == 1 { "./" } else { "/" });
    // A debugger opens the path too, and has another `self`.
    let process = fs::read_link("/proc/self").map_err(|error| format!("/proc/self: {error}"))?;
    let (steps, descriptor) = (String::from_iter(steps), file.as_raw_fd());
    let path = format!("/proc/{}/fd/{steps}{descriptor}", process.display());
    // SAFETY: the compiler's libraries have no initialisers, so loading one runs none of it.
    let library = unsafe { Library::open(Some(&path), RTLD_NOW | RTLD_LOCAL) };
    library.map_err(|error| error.to_string().replace(&format!("{path}: "), "").into())
}
