//! Keeps a worker process going, so that a fault, crash or hang costs only its own test.
//! A process for every test would be simpler, but each would wait for CUDA to start.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::Result;
use crate::manifest::Test;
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
            Verdict::Wrong(why) | Verdict::Broken(why) => {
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
            let verdict = worker.next_verdict(timeout);
            let broken = matches!(verdict, Verdict::Broken(_));
            tally.record(&test.name, verdict);
            next += 1;
            if broken {
                break;
            }
        }
    }
    Ok(())
}

struct Worker {
    process: Child,
    verdicts: Receiver<Verdict>,
}

impl Worker {
    fn start(first: usize) -> Result<Self> {
        let mut process = Command::new(env::current_exe()?)
            .arg(format!("--worker-from={first}"))
            .args(env::args_os().skip(1))
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().expect("stdout is piped"));
        let (sender, verdicts) = mpsc::channel();
        std::thread::spawn(move || {
            for line in output.split(b'\n').map_while(std::io::Result::ok) {
                if let Some((_, json)) = String::from_utf8_lossy(&line).split_once(VERDICT) {
                    let verdict = serde_json::from_str(json);
                    _ = sender.send(verdict.unwrap_or_else(|_| Verdict::Broken(json.into())));
                }
            }
        });
        Ok(Self { process, verdicts })
    }

    fn next_verdict(&mut self, timeout: Duration) -> Verdict {
        match self.verdicts.recv_timeout(timeout) {
            Ok(verdict) => verdict,
            Err(RecvTimeoutError::Timeout) => {
                Verdict::Broken(format!("no result within {timeout:?}"))
            }
            Err(RecvTimeoutError::Disconnected) => {
                let how = self.process.wait().map_or_else(|e| e.to_string(), |s| s.to_string());
                Verdict::Broken(format!("the process ended: {how}"))
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
