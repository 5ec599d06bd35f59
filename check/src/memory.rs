//! Where each region really lies during the launch.

use oven_abi::View;
use oven_abi::layout::Element;
use oven_abi::plan::{Home, Region};

use crate::shadow::Shadow;

/// The memory behind a pointer argument.
#[derive(Debug, Clone, Copy)]
pub struct Buffer {
    /// Its first byte.
    pub start: *mut u8,
    /// Its size.
    pub bytes: usize,
}

// SAFETY: it is only an address. Whoever uses it vouches for the memory.
unsafe impl Send for Buffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for Buffer {}

/// Where the elements of a memref argument lie in its [`Buffer`].
#[derive(Debug, Clone)]
pub struct Memref {
    /// The parameter that is its aligned pointer.
    pub position: usize,
    /// It counts from the buffer's start.
    pub view: View,
    /// What it holds.
    pub element: Element,
}

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) start: *mut u8,
    pub(crate) bytes: usize,
    /// From one thread's copy of a local array to the next. It is 0 for all else.
    pub(crate) thread_stride: usize,
    /// Its shadow, if it can race, and its offset there. Arguments that overlap have the same.
    pub(crate) shadow: Option<(usize, usize)>,
}

pub(crate) struct Memory {
    pub(crate) extents: Vec<Extent>,
    pub(crate) shadows: Vec<Shadow>,
    /// The pairs of regions that overlap.
    pub(crate) overlaps: Vec<[usize; 2]>,
    /// Holds the arrays, at the alignment that a GPU gives them.
    _storage: Vec<Vec<u128>>,
}

impl Memory {
    pub(crate) fn new(
        regions: &[Region],
        arguments: &[Option<Buffer>],
        launch_shared_bytes: usize,
        threads: usize,
    ) -> Self {
        let (mut storage, mut shadows) = (Vec::new(), Vec::new());
        let place = |region: &Region| {
            let bytes = match region.shape.is_empty() {
                true => launch_shared_bytes,
                false => {
                    (region.shape.iter().product::<u64>() * u64::from(region.element_bytes))
                        as usize
                }
            };
            let mut extent =
                Extent { start: std::ptr::null_mut(), bytes, thread_stride: 0, shadow: None };
            let words = bytes.div_ceil(size_of::<u128>());
            let copies = match region.home {
                Home::Argument { position, .. } => {
                    let Some(&Some(Buffer { start, bytes })) = arguments.get(position) else {
                        return Extent { bytes: 0, ..extent };
                    };
                    return Extent { start, bytes, ..extent };
                }
                // Until the kernel says where it is, nothing lies within it.
                Home::Table => return Extent { bytes: 0, ..extent },
                Home::Local => {
                    extent.thread_stride = words * size_of::<u128>();
                    threads
                }
                Home::Shared => {
                    extent.shadow = Some((shadows.len(), 0));
                    shadows.push(Shadow::new(bytes, true));
                    1
                }
            };
            storage.push(vec![0_u128; words * copies]);
            Extent {
                start: storage.last_mut().map_or(extent.start, |it| it.as_mut_ptr().cast()),
                ..extent
            }
        };
        let extents = regions.iter().map(place).collect();
        let mut this = Self { extents, shadows, overlaps: Vec::new(), _storage: storage };
        this.shadow_arguments(regions);
        this
    }

    /// Memory that nothing writes cannot race, and gets no shadow.
    fn shadow_arguments(&mut self, regions: &[Region]) {
        let range = |extent: Extent| extent.start.addr()..extent.start.addr() + extent.bytes;
        let mut arguments: Vec<_> = (0..regions.len())
            .filter(|&i| {
                matches!(regions[i].home, Home::Argument { .. }) && self.extents[i].bytes > 0
            })
            .collect();
        arguments.sort_by_key(|&i| self.extents[i].start);

        let mut rest = &arguments[..];
        while let Some(&first) = rest.first() {
            let (mut whole, mut count, mut reaching) = (range(self.extents[first]), 1, first);
            while let Some(&next) =
                rest.get(count).filter(|&&i| whole.contains(&self.extents[i].start.addr()))
            {
                self.overlaps.push([reaching, next]);
                if range(self.extents[next]).end > whole.end {
                    (whole.end, reaching) = (range(self.extents[next]).end, next);
                }
                count += 1;
            }
            let group;
            (group, rest) = rest.split_at(count);
            if group
                .iter()
                .any(|&i| matches!(regions[i].home, Home::Argument { is_written: true, .. }))
            {
                for &i in group {
                    let offset = self.extents[i].start.addr() - whole.start;
                    self.extents[i].shadow = Some((self.shadows.len(), offset));
                }
                self.shadows.push(Shadow::new(whole.len(), false));
            }
        }
    }
}
