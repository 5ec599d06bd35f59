//! Keeps a worker process going, so that a fault, crash or hang costs only its own test.
//! A process for every test would be simpler, but each would wait for CUDA to start.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::Result;
use crate::manifest::{Case, Test};
use crate::worker::{VERDICT, Verdict};

#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
}

impl Tally {
    pub fn record(&mut self, name: &str, verdict: Verdict) {
        match verdict {
            Verdict::Passed => self.passed += 1,
            Verdict::Wrong(why) | Verdict::Trapped(why) | Verdict::Broken(why) => {
                self.failed += 1;
                println!("FAIL {name}: {}", why.trim_end());
            }
        }
    }
}

pub fn run(tests: &[Test<'_>], timeout: Duration, tally: &mut Tally) -> Result<()> {
    let mut next = 0;
    while next < tests.len() {
        let mut worker = Worker::start(next)?;
        for test in &tests[next..] {
            let (verdict, printed) = worker.next_report(timeout);
            let is_finished = matches!(verdict, Verdict::Trapped(_) | Verdict::Broken(_));
            tally.record(&test.name, judge(test.case, verdict, &printed));
            next += 1;
            if is_finished {
                break;
            }
        }
    }
    Ok(())
}

/// Adds what only another process can see: what the kernel printed, and how the worker ended.
fn judge(case: &Case, verdict: Verdict, printed: &[String]) -> Verdict {
    let count = |lines: &[String], line: &String| lines.iter().filter(|&l| l == line).count();
    let misprinted = |line: &String| {
        let (times, wanted) = (count(printed, line), count(&case.prints, line));
        (times != wanted).then(|| format!("{line:?} was printed {times} times, not {wanted}"))
    };
    match verdict {
        Verdict::Trapped(_) if case.fails_assert => Verdict::Passed,
        Verdict::Passed | Verdict::Wrong(_) if case.fails_assert => {
            Verdict::Wrong("the assert did not fail".into())
        }
        Verdict::Passed => case.prints.iter().find_map(misprinted).map_or(verdict, Verdict::Wrong),
        _ => verdict,
    }
}

/// A test's verdict, and the lines that were printed during it.
type Report = (Verdict, Vec<String>);

struct Worker {
    process: Child,
    reports: Receiver<Report>,
}

impl Worker {
    fn start(first: usize) -> Result<Self> {
        let mut process = Command::new(env::current_exe()?)
            .arg(format!("--worker-from={first}"))
            .args(env::args_os().skip(1))
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().expect("stdout is piped"));
        let (sender, reports) = mpsc::channel();
        std::thread::spawn(move || {
            let mut printed = Vec::new();
            for line in output.split(b'\n').map_while(std::io::Result::ok) {
                let line = String::from_utf8_lossy(&line);
                let Some((_, json)) = line.split_once(VERDICT) else {
                    printed.push(line.into_owned());
                    continue;
                };
                let verdict = serde_json::from_str(json).unwrap_or(Verdict::Broken(json.into()));
                _ = sender.send((verdict, std::mem::take(&mut printed)));
            }
        });
        Ok(Self { process, reports })
    }

    fn next_report(&mut self, timeout: Duration) -> Report {
        let verdict = match self.reports.recv_timeout(timeout) {
            Ok(report) => return report,
            Err(RecvTimeoutError::Timeout) => {
                Verdict::Broken(format!("no result within {timeout:?}"))
            }
            Err(RecvTimeoutError::Disconnected) => match self.process.wait() {
                Ok(status) => Verdict::Broken(format!("the process ended: {status}")),
                Err(error) => Verdict::Broken(format!("the process ended: {error}")),
            },
        };
        (verdict, Vec::new())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
