//! A peer in C++, which is compiled here, or in Python. It runs as a child that times itself on request.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

/// A file's name and text.
pub type Source<'a> = (&'a str, &'a str);

const SHARED_HEADERS: [Source; 2] = [
    ("common.hpp", include_str!("peers/common.hpp")),
    ("device.cuh", include_str!("peers/device.cuh")),
];

pub struct Peer {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Peer {
    pub fn openmp(source: &str, headers: &[Source]) -> io::Result<Self> {
        Self::openmp_at("-O3", source, headers)
    }

    pub fn openmp_at(level: &str, source: &str, headers: &[Source]) -> io::Result<Self> {
        Self::start("g++", &[level, "-march=native", "-fopenmp"], ("peer.cpp", source), headers)
    }

    pub fn cuda(source: &str, headers: &[Source], flags: &[&str]) -> io::Result<Self> {
        Self::start(
            "nvcc",
            &[&["-O3", "-arch=native"], flags].concat(),
            ("peer.cu", source),
            headers,
        )
    }

    /// The script prints a line once it has all that it needs.
    #[allow(dead_code, reason = "only one of the benchmarks that share this file has such a peer")]
    pub fn python(script: &str) -> io::Result<Self> {
        let mut peer = Self::spawn(Command::new("python3").args(["-c", script]))?;
        match peer.answers.read_line(&mut String::new())? {
            0 => Err(io::Error::other("the script did not start")),
            _ => Ok(peer),
        }
    }

    fn start(compiler: &str, flags: &[&str], main: Source, headers: &[Source]) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        for (name, text) in [&SHARED_HEADERS, headers, &[main]].concat() {
            fs::write(folder.path().join(name), text)?;
        }
        let mut build = Command::new(compiler);
        build.current_dir(&folder).args(["-std=c++17", main.0, "-o", "peer"]).args(flags);
        let status = build.status().map_err(|it| io::Error::other(format!("{compiler}: {it}")))?;
        if !status.success() {
            return Err(io::Error::other(format!("{compiler} failed")));
        }
        let mut peer = Command::new(folder.path().join("peer"));
        // Unbound, two of its threads can wake on one core and stall each other for milliseconds.
        Self::spawn(peer.env("OMP_PROC_BIND", "true"))
    }

    fn spawn(peer: &mut Command) -> io::Result<Self> {
        let mut child = peer.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { child, answers })
    }

    /// Prepares a case while `meanwhile` prepares ours, and gives its checksum.
    pub fn set<T>(
        &mut self,
        case: &str,
        ty: &str,
        n: usize,
        meanwhile: impl FnOnce() -> T,
    ) -> (f64, T) {
        self.send(&format!("set {case} {ty} {n}"));
        let ours = meanwhile();
        (self.answer(), ours)
    }

    /// One sample, in seconds per call.
    pub fn time(&mut self, span: Duration) -> f64 {
        // Either side's threads spin for a while after their work, which must not cost the other.
        let settle = || thread::sleep(Duration::from_millis(8));
        settle();
        self.send(&format!("time {}", span.as_secs_f64()));
        let seconds = self.answer();
        settle();
        seconds
    }

    fn send(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().expect("it is piped"), "{line}").expect("the peer runs");
    }

    fn answer(&mut self) -> f64 {
        let mut line = String::new();
        self.answers.read_line(&mut line).expect("the peer runs");
        line.trim().parse().expect("the peer answers with a number")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // `wait` closes its input, which ends it.
        let _ = self.child.wait();
    }
}
