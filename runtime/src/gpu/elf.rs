//! HIP is not told the length of a code object, and reads as far as its headers say.

/// The magic number, 64 bits, little-endian.
const IDENTITY: &[u8] = b"\x7fELF\x02\x01";
const HEADER_BYTES: usize = 64;
const MACHINE_AMDGPU: u64 = 224;
const SEGMENT_HEADER_BYTES: u64 = 56;
const SECTION_HEADER_BYTES: u64 = 64;
/// A section that takes no room in the file.
const NO_BITS: u64 = 8;

/// Why the bytes are not a whole ELF file for an AMD GPU, if they are not.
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
    let part = |start: u64, bytes: u64| {
        file.get(usize::try_from(start).ok()?..)?.get(..usize::try_from(bytes).ok()?)
    };
    // The header gives a table's start, and elsewhere its entries' size and then their number.
    let table = |start_at, size_at, size: u64| {
        let count = number(file, size_at + 2, 2);
        (number(file, size_at, 2) == size && count > 0).then_some(())?;
        Some(part(number(file, start_at, 8), size * count)?.chunks(size as usize))
    };
    for segment in table(32, 54, SEGMENT_HEADER_BYTES)? {
        part(number(segment, 8, 8), number(segment, 32, 8))?;
    }
    let sections = table(40, 58, SECTION_HEADER_BYTES)?;
    let has_names = number(file, 62, 2) < sections.len() as u64;
    for section in sections.filter(|section| number(section, 4, 4) != NO_BITS) {
        part(number(section, 24, 8), number(section, 32, 8))?;
    }
    has_names.then_some(())
}

fn number(header: &[u8], offset: usize, bytes: usize) -> u64 {
    let field = header.iter().skip(offset).take(bytes);
    field.rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
