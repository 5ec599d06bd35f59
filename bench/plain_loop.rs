//! `c = a + b` as a plain loop on every core: the bandwidth that `vector_add` is held to.
//!
//! `plain_loop ELEMENTS REPEATS` prints the median time in milliseconds.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use rayon::prelude::*;

fn main() -> Result<(), Box<dyn Error>> {
    let numbers: Vec<usize> = std::env::args().skip(1).flat_map(|text| text.parse()).collect();
    let [elements, repeats] = numbers[..] else {
        return Err("usage: plain_loop ELEMENTS REPEATS".into());
    };
    let [a, b, mut c] = [1.0f32, 2.0, 4.0].map(|value| vec![value; elements]);
    let share = elements.div_ceil(rayon::current_num_threads());
    let add = |_| {
        let start = Instant::now();
        let shares = (c.par_chunks_mut(share), a.par_chunks(share), b.par_chunks(share));
        shares.into_par_iter().for_each(|(c, a, b)| {
            c.iter_mut().zip(a).zip(b).for_each(|((c, a), b)| *c = a + b);
        });
        black_box(&mut c);
        start.elapsed()
    };
    let mut times: Vec<_> = (0..repeats).map(add).collect();
    times.sort();
    assert!(c.iter().all(|&sum| sum == 3.0));
    println!("{}", times[repeats / 2].as_secs_f64() * 1e3);
    Ok(())
}
