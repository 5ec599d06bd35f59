//! Writes files so that each appears whole or not at all, and a killed process leaves nothing else.
//!
//! A file has no name until it is complete. Linux cannot then link it over another, and some file
//! systems have no such files. In those cases it needs a temporary name, which a child process gives
//! and takes away: a library may not catch signals, and cannot block them for its host's threads.

use std::ffi::{CString, c_int, c_void};
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::ptr;

use rustix::fs::{AtFlags, CWD, Mode, OFlags, fchmod, linkat, open, rename, unlink};
use rustix::io::{Errno, Result, retry_on_intr};

/// Replaces no file until all are complete. Each keeps the permissions of the one that it replaces,
/// and a running program keeps its old ones.
pub(crate) fn write(files: &[(&Path, &[u8])]) -> io::Result<()> {
    let drafts = files.iter().map(|(path, bytes)| Draft::new(path, bytes));
    let drafts = drafts.collect::<io::Result<Vec<_>>>()?;
    if let [only] = &drafts[..]
        && only.link(&only.path).is_ok()
    {
        return Ok(());
    }
    let outcome = despite_signals(&|| {
        let named = drafts.iter().try_for_each(Draft::name);
        named.and_then(|()| drafts.iter().try_for_each(|it| rename(&*it.temporary, &*it.path)))
    });
    Ok(outcome.inspect_err(|_| drafts.iter().for_each(|it| _ = unlink(&*it.temporary)))?)
}

struct Draft<'a> {
    path: CString,
    temporary: CString,
    bytes: &'a [u8],
    mode: Option<Mode>,
    /// The complete file, and its path in `/proc`.
    nameless: Option<(File, CString)>,
}

impl<'a> Draft<'a> {
    fn new(path: &Path, bytes: &'a [u8]) -> io::Result<Self> {
        let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
        // A forked process draws the same numbers as its parent.
        let temporary = format!(".{}-{:x}.oven", std::process::id(), fastrand::u64(..));
        let temporary = path.with_file_name(temporary);
        let mode = fs::metadata(path).ok().map(|old| Mode::from_raw_mode(old.mode()));
        let (path, folder) = (text(path)?, text(&temporary.with_file_name("."))?);
        let mut draft = Self { path, temporary: text(&temporary)?, bytes, mode, nameless: None };
        if let Ok(mut file) = draft.create(&folder, OFlags::TMPFILE).map(File::from) {
            file.write_all(bytes)?;
            let link = CString::new(format!("/proc/self/fd/{}", file.as_raw_fd()))?;
            draft.nameless = Some((file, link));
        }
        Ok(draft)
    }

    fn create(&self, path: &CString, flags: OFlags) -> Result<OwnedFd> {
        let file = open(&**path, flags | OFlags::WRONLY | OFlags::CLOEXEC, 0o666.into())?;
        self.mode.map_or(Ok(()), |mode| fchmod(&file, mode)).map(|()| file)
    }

    fn link(&self, name: &CString) -> Result<()> {
        let (_, link) = self.nameless.as_ref().ok_or(Errno::NOTSUP)?;
        linkat(CWD, &**link, CWD, &**name, AtFlags::SYMLINK_FOLLOW)
    }

    /// Puts the bytes under the temporary name.
    fn name(&self) -> Result<()> {
        self.link(&self.temporary).or_else(|_| {
            let file = self.create(&self.temporary, OFlags::CREATE | OFlags::EXCL)?;
            let mut rest = self.bytes;
            while !rest.is_empty() {
                rest = &rest[retry_on_intr(|| rustix::io::write(&file, rest))?..];
            }
            Ok(())
        })
    }
}

/// Does the work in a child that shares this memory and blocks all signals, or here if there can be no
/// child. The work may only make system calls, as a killed thread may have held the allocator's lock.
fn despite_signals(mut work: &dyn Fn() -> Result<()>) -> Result<()> {
    extern "C" fn run(work: *mut c_void) -> c_int {
        // SAFETY: it is the pointer given below, whose thread waits.
        let work = unsafe { *work.cast::<&dyn Fn() -> Result<()>>() };
        work().map_or_else(Errno::raw_os_error, |()| 0)
    }
    let mut stack = Box::<[u128]>::new_uninit_slice(4096);
    let (mut all, mut before, mut status) = (MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
    // SAFETY: each set is filled before it is read. The child has its own stack, and this thread is
    // suspended until it ends. With no signal among the flags, the host never hears of it.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
        let (top, flags) = (stack.as_mut_ptr_range().end, libc::CLONE_VM | libc::CLONE_VFORK);
        let child = libc::clone(run, top.cast(), flags, (&raw mut work).cast());
        let outcome = if child < 0 {
            work()
        } else if libc::waitpid(child, &mut status, libc::__WALL) < 0 || !libc::WIFEXITED(status) {
            Err(Errno::INTR)
        } else if status != 0 {
            Err(Errno::from_raw_os_error(libc::WEXITSTATUS(status)))
        } else {
            Ok(())
        };
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut());
        outcome
    }
}
