//! The steps after LLVM, which work on files. Those are in memory, so nothing can be left behind.

use std::fs::File;
use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::thread;

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{ioctl_fionread, retry_on_intr};

use super::llvm::message;

/// The tool's output or its messages, unless the system has refused something.
type Outcome = io::Result<Result<Vec<u8>, String>>;

pub(super) fn flattened(outcome: Outcome) -> Result<Vec<u8>, String> {
    outcome.map_err(|error| format!("cannot use a file in memory: {error}"))?
}

pub(super) fn in_memory(bytes: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("oven", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes).map(|()| file)
}

pub(super) fn path_of(file: &impl AsRawFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

/// The output goes through a pipe. For a regular file, lld would make a temporary one beside it, and
/// install signal handlers in this process to remove that.
pub(crate) fn lld(options: &[&str], inputs: &[&[u8]]) -> Result<Vec<u8>, String> {
    let link = || {
        let inputs = inputs.iter().map(|bytes| in_memory(bytes)).collect::<io::Result<Vec<_>>>()?;
        let ((reader, writer), done) = (io::pipe()?, eventfd(0, EventfdFlags::CLOEXEC)?);
        let (inputs, output) = (Vec::from_iter(inputs.iter().map(path_of)), path_of(&writer));
        let arguments = options.iter().copied().chain(["-o", &output]);
        let arguments = Vec::from_iter(arguments.chain(inputs.iter().map(String::as_str)));

        let awaited = done.try_clone()?;
        thread::scope(|scope| {
            // lld keeps its sections and local symbols until the thread that ran it ends.
            let linking = thread::Builder::new().spawn_scoped(scope, || {
                let linked = oven_llvm::link_elf(&arguments).map_err(message);
                File::from(done).write_all(&1u64.to_ne_bytes()).map(|()| linked)
            })?;
            let bytes = drain(reader, awaited)?;
            Ok(linking.join().map_err(|_| io::ErrorKind::Other)??.map(|()| bytes))
        })
    };
    flattened(link())
}

/// Reads until the pipe is empty and `done` is set. The pipe's end would not do: a child that another
/// thread forks meanwhile keeps it open.
fn drain(pipe: PipeReader, done: OwnedFd) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let mut either = [PollFd::new(&pipe, PollFlags::IN), PollFd::new(&done, PollFlags::IN)];
        retry_on_intr(|| poll(&mut either, None))?;
        match ioctl_fionread(&pipe)? {
            0 => return Ok(bytes),
            count => (&pipe).take(count).read_to_end(&mut bytes)?,
        };
    }
}
