//! Hands the subject that `OVEN_FUZZ` names to libFuzzer, and leaves its seeds in `OVEN_FUZZ_SEEDS`.
#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use oven_fuzz::{SUBJECTS, Subject, mutate};

static SUBJECT: LazyLock<&Subject> = LazyLock::new(|| {
    let name = env::var("OVEN_FUZZ").unwrap_or_default();
    SUBJECTS.iter().find(|subject| subject.name == name).expect("name python, mlir or table")
});
static SEEDS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| (SUBJECT.seeds)());

fn write_seeds() {
    let Some(folder) = env::var_os("OVEN_FUZZ_SEEDS").map(PathBuf::from) else { return };
    for (number, seed) in SEEDS.iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), seed).expect("the folder takes files");
    }
}

fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (SUBJECT.try_input)(input);
});

fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u8(..5) == 0 {
        return fuzzer_mutate(buffer, length, most);
    }
    let input = mutate(&buffer[..length], &SEEDS, &mut random);
    let length = input.len().min(most);
    buffer[..length].copy_from_slice(&input[..length]);
    length
});
