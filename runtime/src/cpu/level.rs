/// The targets for this architecture, by the [`cpu_level`] that they need.
pub const CPU_LEVELS: &[&str] = if cfg!(target_arch = "x86_64") {
    &["cpu-portable", "cpu-avx2", "cpu-avx512"]
} else if cfg!(target_arch = "aarch64") {
    &["cpu-portable", "cpu-neon"]
} else {
    &["cpu-portable"]
};

/// How much this processor has: 2 with all of x86-64-v4, 1 with all of x86-64-v3 or with AArch64's
/// NEON and LSE atomics, and else 0. LLVM may use any part of a level.
pub fn cpu_level() -> usize {
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("neon")
        && std::arch::is_aarch64_feature_detected!("lse")
    {
        return 1;
    }
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt),*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        if has!("cmpxchg16b", "popcnt", "sse3", "ssse3", "sse4.1", "sse4.2")
            && has!("avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave")
        {
            return 1 + usize::from(has!(
                "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
            ));
        }
    }
    0
}
