//! Which targets' code a device can run, and which it runs best.

use oven_runtime::{CPU_LEVELS, cpu_level};

/// How well code for `target` suits a chip: the higher the better, and `None` if it cannot run.
/// That is also the answer for a target that only a later compiler knows.
pub fn rank(target: &str, chip: &str) -> Option<u32> {
    match chip {
        "cpu" => rank_on_cpu(target),
        _ if chip.starts_with("sm_") => rank_ptx(target, chip),
        // A driver may add the chip's modes, as in `gfx942:xnack-`.
        _ => (chip.split(':').next() == Some(target)).then_some(0),
    }
}

/// PTX runs on later chips, but with `f` only in its family, and with `a` only on its own.
fn rank_ptx(target: &str, chip: &str) -> Option<u32> {
    let capability =
        |name: &str| name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse::<u32>().ok();
    let (needed, own) = (capability(target)?, capability(chip)?);
    let (runs, preference) = match target.chars().last()? {
        'a' => (needed == own, 2),
        'f' => (needed <= own && needed / 10 == own / 10, 1),
        _ => (needed <= own, 0),
    };
    runs.then_some(needed.checked_mul(3)? + preference)
}

fn rank_on_cpu(target: &str) -> Option<u32> {
    let needed = CPU_LEVELS.iter().position(|&set| set == target)?;
    (needed <= cpu_level()).then_some(needed as u32)
}

#[cfg(test)]
mod tests {
    use super::rank;

    fn check(chip: &str, worst_to_best: &[&str], refused: &[&str]) {
        let ranks: Vec<_> = worst_to_best.iter().map(|code| rank(code, chip).unwrap()).collect();
        assert!(ranks.is_sorted_by(|a, b| a < b), "{chip}: {ranks:?}");
        refused.iter().for_each(|code| assert_eq!(rank(code, chip), None, "{code} on {chip}"));
    }

    #[test]
    fn ptx_runs_on_later_chips_unless_it_is_specific() {
        check("sm_90", &["sm_75", "sm_89", "sm_90", "sm_90a"], &["sm_100", "sm_90z", "gfx942"]);
        check("sm_103", &["sm_90", "sm_100", "sm_100f", "sm_103"], &["sm_90a", "sm_100a"]);
        check("sm_120", &["sm_100", "sm_120f", "sm_120a"], &["sm_100f", "sm_121f"]);
    }

    #[test]
    fn amd_code_runs_only_on_its_chip() {
        check("gfx942", &["gfx942"], &["gfx90a", "gfx1100", "sm_90"]);
        check("gfx942:sramecc+:xnack-", &["gfx942"], &["gfx94"]);
    }

    #[test]
    fn unknown_cpu_code_never_runs() {
        check("cpu", &["cpu-portable"], &["cpu", "cpu-avx1024"]);
    }
}
