//! What a launch needs from PTX text. Asking the device for a constant would ruin a capture.

/// The value of the kernel's constant, or 0 if it has none.
pub(super) fn extra_shared_bytes(ptx: &str, kernel: &str) -> u64 {
    let name = format!("{kernel}_extra_shared_bytes");
    let value = after_declarations(ptx, "32", &name).find_map(|rest| {
        rest.trim_start().strip_prefix('=')?.split_once(';')?.0.trim().parse::<u32>().ok()
    });
    value.unwrap_or(0).into()
}

/// The shape in the kernel's `.reqntid`.
pub(super) fn required_block(ptx: &str, kernel: &str) -> Option<[u32; 3]> {
    after_declarations(ptx, ".entry", kernel).find_map(|rest| {
        let head = rest.trim_start().strip_prefix('(')?.split(['{', ';']).next()?;
        let sizes = head.split_once(".reqntid")?.1.split(['.', '/']).next()?.split(',');
        let mut block = [1; 3];
        for (axis, size) in block.iter_mut().zip(sizes) {
            *axis = size.trim().parse().ok()?;
        }
        Some(block)
    })
}

/// The text after each place where `name` follows a word that ends in `kind`.
fn after_declarations<'t>(ptx: &'t str, kind: &str, name: &str) -> impl Iterator<Item = &'t str> {
    ptx.match_indices(name).filter_map(move |(start, name)| {
        ptx[..start].strip_suffix(char::is_whitespace)?.trim_end().strip_suffix(kind)?;
        Some(&ptx[start + name.len()..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_finds_only_its_own_constant() {
        let ptx = "// .globl a_extra_shared_bytes\n\
            .visible .global .align 16 .u32 b_a_extra_shared_bytes = 16;\n\
            .visible .global .align 16 .u32 a_extra_shared_bytes = 32;\n";
        assert_eq!(["a", "b_a", "b"].map(|kernel| extra_shared_bytes(ptx, kernel)), [32, 16, 0]);
    }

    #[test]
    fn a_kernel_finds_only_its_own_block() {
        let ptx = ".entry ab(.param .u64 a) .reqntid 8, 4 .minnctapersm 2 {}\n\
            .entry a() {}\n\
            .entry b()\n.reqntid 1, 2, 3 // -- Begin\n{}\n";
        let blocks = ["ab", "a", "b"].map(|kernel| required_block(ptx, kernel));
        assert_eq!(blocks, [Some([8, 4, 1]), None, Some([1, 2, 3])]);
    }
}
