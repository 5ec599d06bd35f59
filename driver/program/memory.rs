//! The program's allocations, and the copies of its memory that a GPU works on.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use oven_runtime::{Buffer, Device, Result};

/// A copy lies as far past a multiple of this as the original does, and so is aligned as well.
const DEVICE_ALIGNMENT: u64 = 256;

/// So much freed memory is kept from being used again, so that a later use of it is known for one.
const QUARANTINE_BYTES: u64 = 16 << 20;

/// What an allocation takes beyond its own bytes.
const OVERHEAD_BYTES: u64 = 256;

/// What the program has allocated.
#[derive(Default)]
pub(crate) struct Memory {
    /// By the address of their start.
    allocations: BTreeMap<u64, Allocation>,
    /// The freed ones among them, oldest first, each with its start and the bytes that it takes.
    quarantine: VecDeque<(u64, u64)>,
    quarantined_bytes: u64,
}

struct Allocation {
    end: u64,
    is_freed: bool,
    /// Whether only launches, `gpu.memcpy` and `gpu.memset` access it.
    is_for_device: bool,
    /// While this is there, the host's bytes are out of date.
    resident: Option<DeviceCopy>,
}

struct DeviceCopy {
    span: Range<u64>,
    buffer: Buffer,
}

impl DeviceCopy {
    /// # Safety
    /// The span must be live memory of the host.
    unsafe fn new(device: &Device, span: Range<u64>) -> Result<Self> {
        // SAFETY: the caller makes that promise.
        let bytes = unsafe { bytes_in(&span) };
        let padding = vec![0; (span.start % DEVICE_ALIGNMENT) as usize];
        Ok(Self { buffer: device.upload(&[&padding, bytes].concat())?, span })
    }

    /// What a host address in it must be increased by.
    fn distance(&self) -> u64 {
        let start = self.buffer.address() + self.span.start % DEVICE_ALIGNMENT;
        start.wrapping_sub(self.span.start)
    }

    /// # Safety
    /// The span must still be live.
    unsafe fn write_back(self) -> Result<()> {
        let all = self.buffer.read()?;
        let bytes = &all[(self.span.start % DEVICE_ALIGNMENT) as usize..];
        // SAFETY: the caller makes that promise. A constant is unchanged, and so is not written.
        unsafe {
            if bytes_in(&self.span) != bytes {
                (self.span.start as *mut u8).copy_from(bytes.as_ptr(), bytes.len());
            }
        }
        Ok(())
    }
}

/// # Safety
/// The span must be live memory of the host for as long as the result is used.
unsafe fn bytes_in<'m>(span: &Range<u64>) -> &'m [u8] {
    // SAFETY: the caller makes that promise.
    unsafe { std::slice::from_raw_parts(span.start as *const u8, (span.end - span.start) as usize) }
}

impl Memory {
    pub(super) fn allocate(&mut self, bytes: u64) -> Option<u64> {
        while self.quarantined_bytes > QUARANTINE_BYTES
            && let Some((start, taken)) = self.quarantine.pop_front()
        {
            self.allocations.remove(&start);
            self.quarantined_bytes -= taken;
            // SAFETY: it was allocated below, and the program has freed it once.
            unsafe { libc::free(start as *mut _) }
        }
        let mut start = std::ptr::null_mut();
        // SAFETY: the alignment is a power of two, and `start` is writable.
        let status = unsafe { libc::posix_memalign(&mut start, 64, bytes.max(1) as usize) };
        let start = (status == 0).then_some(start as u64)?;
        let new = Allocation {
            end: start + bytes,
            is_freed: false,
            is_for_device: false,
            resident: None,
        };
        self.allocations.insert(start, new);
        Some(start)
    }

    /// # Safety
    /// As for C's `free`.
    pub(super) unsafe fn free(&mut self, start: u64) -> std::result::Result<(), &'static str> {
        match self.allocations.get_mut(&start) {
            Some(Allocation { is_freed: true, .. }) => {
                return Err("the program frees memory twice");
            }
            Some(allocation) => {
                (allocation.is_freed, allocation.resident) = (true, None);
                let taken = allocation.end - start + OVERHEAD_BYTES;
                self.quarantine.push_back((start, taken));
                self.quarantined_bytes += taken;
            }
            // SAFETY: the caller makes the same promise.
            None => unsafe { libc::free(start as *mut _) },
        }
        Ok(())
    }

    /// Whether the address is in memory that has been freed, and not long ago.
    pub(super) fn is_freed(&mut self, address: u64) -> bool {
        self.holder(address).is_some_and(|(_, it)| it.is_freed && address < it.end)
    }

    fn holder(&mut self, address: u64) -> Option<(u64, &mut Allocation)> {
        let (&start, allocation) = self.allocations.range_mut(..=address).next_back()?;
        (address <= allocation.end).then_some((start, allocation))
    }

    /// The allocation that a pointer is into, or just past.
    pub(super) fn span_around(&mut self, address: u64) -> Option<Range<u64>> {
        self.holder(address).map(|(start, allocation)| start..allocation.end)
    }

    pub(super) fn leave_to_device(&mut self, address: u64) {
        self.holder(address).into_iter().for_each(|(_, it)| it.is_for_device = true);
    }

    /// Brings the host's bytes of the allocation around an address up to date.
    pub(super) fn fetch(&mut self, address: u64) -> Result<()> {
        let resident = self.holder(address).and_then(|(_, it)| it.resident.take());
        // SAFETY: an allocation is listed only while it is live.
        resident.map_or(Ok(()), |copy| unsafe { copy.write_back() })
    }

    /// Lets `launch` work on a GPU's copies of these spans, each with whether it may be written. It gets
    /// what to add to the addresses in each. Spans that overlap have one copy.
    ///
    /// # Safety
    /// The spans must be live memory of the host.
    pub(crate) unsafe fn with_copies(
        &mut self,
        device: &Device,
        spans: &[(Range<u64>, bool)],
        launch: impl FnOnce(&[u64]) -> Result<()>,
    ) -> Result<()> {
        let mut distances = vec![0; spans.len()];
        let mut order = Vec::from_iter((0..spans.len()).filter(|&at| !spans[at].0.is_empty()));
        order.sort_by_key(|&at| spans[at].0.start);
        let mut groups: Vec<(Range<u64>, Vec<usize>)> = Vec::new();
        for at in order {
            let span = spans[at].0.clone();
            match groups.last_mut().filter(|(whole, _)| span.start < whole.end) {
                Some((whole, members)) => {
                    whole.end = whole.end.max(span.end);
                    members.push(at);
                }
                None => groups.push((span, vec![at])),
            }
        }

        let mut passing = Vec::new();
        for (span, members) in groups {
            // SAFETY: the caller vouches for the spans, and a listed allocation is live.
            let copy_of = |span| unsafe { DeviceCopy::new(device, span) };
            let distance = match self.holder(span.start).filter(|(_, it)| it.is_for_device) {
                Some((start, allocation)) => {
                    let copy = allocation.resident.take();
                    let copy = copy.map_or_else(|| copy_of(start..allocation.end), Ok)?;
                    allocation.resident.insert(copy).distance()
                }
                None => {
                    let (copy, is_written) =
                        (copy_of(span)?, members.iter().any(|&at| spans[at].1));
                    let distance = copy.distance();
                    passing.push((copy, is_written));
                    distance
                }
            };
            members.into_iter().for_each(|at| distances[at] = distance);
        }
        launch(&distances)?;
        let mut written = passing.into_iter().filter(|&(_, is_written)| is_written);
        // SAFETY: as above.
        written.try_for_each(|(copy, _)| unsafe { copy.write_back() })
    }
}
