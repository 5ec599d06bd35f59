use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Advice, MmapMut, MmapOptions, MmapRaw};

use crate::{Error, Result, backend};

/// Address space on each side of an allocation, so that an unchecked access nearby faults instead of
/// damaging the process. It is a multiple of every page size, huge pages too, and over 64 pages.
const GUARD_BYTES: usize = 4 << 20;
const ALIGNMENT: usize = 128;

/// Zeroed memory that ends just before a guard.
pub(super) struct Guarded {
    mapping: MmapRaw,
    offset: usize,
    bytes: usize,
}

/// Some pages, a different number each time. Arrays that all start a huge page compete for the same
/// sets of the cache.
fn stagger() -> usize {
    static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
    ALLOCATIONS.fetch_add(1, Ordering::Relaxed) * 5 % 64
}

impl Guarded {
    pub(super) fn new(bytes: usize) -> Result<Self> {
        let refusal = |cause: &dyn std::fmt::Display| {
            Error::System(format!("cannot allocate {bytes} bytes: {cause}"))
        };
        // SAFETY: this only reads a setting.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let guard = GUARD_BYTES - stagger() * page;
        let usable = bytes.checked_next_multiple_of(page).filter(|usable| *usable < 1 << 46);
        let usable = usable.ok_or_else(|| refusal(&"too many"))?;
        let mapping = MmapOptions::new().len(usable + 2 * GUARD_BYTES).no_reserve_swap().map_anon();
        let mapping = MmapRaw::from(
            mapping.and_then(MmapMut::make_read_only).map_err(|error| refusal(&error))?,
        );
        // SAFETY: both ranges are whole pages of our own mapping, which nothing refers to yet.
        let failed = unsafe {
            let start = mapping.as_mut_ptr();
            libc::mprotect(start.cast(), mapping.len(), libc::PROT_NONE) != 0
                || libc::mprotect(
                    start.add(guard).cast(),
                    usable,
                    libc::PROT_READ | libc::PROT_WRITE,
                ) != 0
        };
        if failed {
            return Err(refusal(&std::io::Error::last_os_error()));
        }
        // Only a hint: without huge pages, strided kernels are slower.
        let _ = mapping.advise(Advice::HugePage);
        Ok(Self { mapping, offset: guard + usable - bytes.next_multiple_of(ALIGNMENT), bytes })
    }

    pub(super) fn start(&self) -> *mut u8 {
        self.mapping.as_mut_ptr().wrapping_add(self.offset)
    }
}

impl backend::Memory for Guarded {
    fn address(&self) -> u64 {
        self.start() as u64
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        // SAFETY: the allocation has room for this many bytes, and no reference points into it.
        unsafe {
            self.start().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len().min(self.bytes))
        };
        Ok(())
    }

    fn read(&self, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: as above.
        unsafe {
            self.start().copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len().min(self.bytes))
        };
        Ok(())
    }
}
