//! What the fuzzers try, and what they start from. `run` guides them by coverage, and the tests below
//! are a short run with a fixed seed.

mod compiler;
mod mutation;
mod seeds;
mod table;

pub use mutation::mutate;

/// A part of Oven that reads input.
pub struct Subject {
    /// Its name on the command line.
    pub name: &'static str,
    /// Panics if Oven mishandles the input, and else says whether it was accepted.
    pub try_input: fn(&[u8]) -> bool,
    /// The inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All that is fuzzed.
pub const SUBJECTS: [Subject; 3] = [
    Subject { name: "python", try_input: compiler::python, seeds: seeds::python },
    Subject { name: "mlir", try_input: compiler::mlir, seeds: seeds::mlir },
    Subject { name: "table", try_input: table::find_and_launch, seeds: table::seeds },
];

#[cfg(test)]
mod tests {
    use std::panic;

    use super::{SUBJECTS, Subject, mutate};

    fn run_briefly(subject: &Subject, inputs: usize) {
        let (seeds, mut random, mut accepted) = ((subject.seeds)(), fastrand::Rng::with_seed(1), 0);
        for _ in 0..inputs {
            let input = mutate(&seeds[random.usize(..seeds.len())], &seeds, &mut random);
            let outcome = panic::catch_unwind(|| (subject.try_input)(&input));
            let shown = String::from_utf8_lossy(&input);
            accepted += usize::from(outcome.unwrap_or_else(|_| panic!("on this input:\n{shown}")));
        }
        assert!((inputs / 50..inputs).contains(&accepted), "{accepted} of {inputs} were accepted");
    }

    #[test]
    fn python() {
        run_briefly(&SUBJECTS[0], 1000);
    }

    #[test]
    fn mlir() {
        run_briefly(&SUBJECTS[1], 1000);
    }

    #[test]
    fn table() {
        run_briefly(&SUBJECTS[2], 2000);
    }
}
