//! The memory of a process that compiles again and again, failures included.
//!
//! `memory COUNT` prints its resident and allocated memory after each tenth of the compilations.

use std::error::Error;
use std::fs;

use oven::{Options, Source, Target};

/// A target, a statement, and whether it compiles. `#` stands for a number that is new each time.
const CASES: [(&str, &str, bool); 10] = [
    ("sm_90", "p[#] = 1", true),
    ("gfx942", "p[#] = 1", true),
    ("cpu", "p[#] = 1", true),
    ("sm_75", "p[#] = ol.intrinsic('llvm.nvvm.sqrt.approx.f', float, p[0])", true),
    ("sm_90", "p[#] = undefined", false),
    ("sm_75", "ol.intrinsic('llvm.nvvm.cp.async.bulk.commit.group', None)", false),
    ("gfx942", "p[#] = ol.intrinsic('llvm.amdgcn.tanh', float, p[0])", false),
    ("cpu-portable", "ol.intrinsic('llvm.x86.tilerelease', None)", false),
    ("sm_90", "ol.intrinsic('llvm.nothing#', None)", false),
    ("gfx1100", "", false),
];
/// The case without a statement, which fails in the linker.
const UNDEFINED: &str = "func.func private @absent#()
    func.func @k() attributes {oven.kernel} { call @absent#() : () -> () return }";

fn main() -> Result<(), Box<dyn Error>> {
    let count: usize = std::env::args().nth(1).ok_or("how many compilations?")?.parse()?;
    println!("| Compilations | Resident MB | Allocated MB |\n|--:|--:|--:|");
    for (done, (target, statement, compiles)) in (1..=count).zip(CASES.into_iter().cycle()) {
        let numbered = |text: &str| text.replace('#', &done.to_string());
        let source = match numbered(statement).as_str() {
            "" => Source::mlir("k.mlir", numbered(UNDEFINED)),
            line => Source::python(
                "k.py",
                format!("import oven.language as ol\ndef k{done}(p: ol.ptr):\n    {line}\n"),
            ),
        };
        let target: Target = target.parse()?;
        let options = Options::new(target.loadable()).target(target).checked(false);
        let outcome = oven::compile(&source, &options);
        assert_eq!(outcome.is_ok(), compiles, "{target}, {statement}: {:?}", outcome.err());
        if done % count.div_ceil(10) == 0 {
            let status = fs::read_to_string("/proc/self/status")?;
            let resident = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1);
            let resident = resident.ok_or("no VmRSS")?.parse::<f64>()? / 1024.0;
            // SAFETY: it only reads the allocator's counters.
            let heap = unsafe { libc::mallinfo2() };
            let allocated = (heap.uordblks + heap.hblkhd) as f64 / f64::from(1 << 20);
            println!("| {done} | {resident:.1} | {allocated:.1} |");
        }
    }
    Ok(())
}
