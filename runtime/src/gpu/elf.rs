//! Reads AMD code objects.

use std::slice::Chunks;

/// The magic number, 64 bits, little-endian.
const IDENTITY: &[u8] = b"\x7fELF\x02\x01";
const HEADER_BYTES: usize = 64;
const MACHINE_AMDGPU: u64 = 224;
const SEGMENT_HEADER_BYTES: u64 = 56;
const SECTION_HEADER_BYTES: u64 = 64;
/// A section that takes no room in the file.
const NO_BITS: u64 = 8;
const NOTE_SEGMENT: u64 = 4;
const METADATA_NOTE: u64 = 32;

/// Why the bytes are not a whole ELF file for an AMD GPU, if they are not. HIP is not told
/// their length, and reads as far as the headers say.
pub(super) fn flaw(file: &[u8]) -> Option<&'static str> {
    if !file.starts_with(IDENTITY) || file.len() < HEADER_BYTES {
        Some("it has no 64-bit ELF header")
    } else if number(file, 18, 2) != MACHINE_AMDGPU {
        Some("it is for another machine")
    } else if check_extents(file).is_none() {
        Some("it is cut short or damaged")
    } else {
        None
    }
}

fn check_extents(file: &[u8]) -> Option<()> {
    segments(file)?.try_for_each(|segment| contents(file, segment).map(drop))?;
    let sections = table(file, 40, 58, SECTION_HEADER_BYTES)?;
    let has_names = number(file, 62, 2) < sections.len() as u64;
    for section in sections.filter(|section| number(section, 4, 4) != NO_BITS) {
        part(file, number(section, 24, 8), number(section, 32, 8))?;
    }
    has_names.then_some(())
}

/// The only block shape that the kernel takes, if its metadata names one.
pub(super) fn required_block(file: &[u8], kernel: &str) -> Option<[u32; 3]> {
    let mut notes = segments(file)?.filter(|segment| number(segment, 0, 4) == NOTE_SEGMENT);
    let mut packed = notes.find_map(|segment| metadata(contents(file, segment)?))?;
    let metadata = rmpv::decode::read_value_with_max_depth(&mut packed, 32).ok()?;
    let kernels = metadata["amdhsa.kernels"].as_array()?;
    let kernel = kernels.iter().find(|each| each[".name"].as_str() == Some(kernel))?;
    let sizes = kernel[".reqd_workgroup_size"].as_array()?.iter();
    sizes.map(|size| size.as_u64()?.try_into().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// A note is the sizes of its owner's name and of its data, its type, and then those two.
fn metadata(mut notes: &[u8]) -> Option<&[u8]> {
    loop {
        let (start, bytes) = (12 + number(notes, 0, 4).next_multiple_of(4), number(notes, 4, 4));
        if number(notes, 8, 4) == METADATA_NOTE {
            return part(notes, start, bytes);
        }
        notes = notes.get((start + bytes.next_multiple_of(4)) as usize..)?;
    }
}

fn segments(file: &[u8]) -> Option<Chunks<'_, u8>> {
    table(file, 32, 54, SEGMENT_HEADER_BYTES)
}

fn contents<'f>(file: &'f [u8], segment: &[u8]) -> Option<&'f [u8]> {
    part(file, number(segment, 8, 8), number(segment, 32, 8))
}

/// The header gives a table's start, and elsewhere its entries' size and then their number.
fn table(file: &[u8], start_at: usize, size_at: usize, size: u64) -> Option<Chunks<'_, u8>> {
    let count = number(file, size_at + 2, 2);
    (number(file, size_at, 2) == size && count > 0).then_some(())?;
    Some(part(file, number(file, start_at, 8), size * count)?.chunks(size as usize))
}

fn part(file: &[u8], start: u64, bytes: u64) -> Option<&[u8]> {
    file.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(bytes).ok()?)
}

fn number(header: &[u8], offset: usize, bytes: usize) -> u64 {
    let field = header.iter().skip(offset).take(bytes);
    field.rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
