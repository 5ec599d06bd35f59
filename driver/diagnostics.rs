//! Errors and warnings, shown with their source lines.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::{error, fmt};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use oven_bridge::{Report, Severity, SourcePosition};
use oven_frontend::SourceFile;

use crate::source::read_file;

/// Why compiling failed.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Error {
    /// The options contradict each other, or name something that the source lacks.
    Options(String),
    /// The type of an argument contradicts its parameter's annotation.
    Argument(String),
    /// The source has errors, or the target cannot run it.
    Source(Diagnostics),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Options(message) | Self::Argument(message) => f.write_str(message),
            Self::Source(diagnostics) => diagnostics.fmt(f),
        }
    }
}

impl error::Error for Error {}

/// Errors and warnings. `Display` shows them as rustc would; `{:#}` adds colour.
#[derive(Debug, Clone, Default)]
pub struct Diagnostics {
    reports: Vec<Report>,
    /// The text of the sources, and of each other file that they point into where that can be had.
    texts: HashMap<String, String>,
}

impl Diagnostics {
    pub(crate) fn new(reports: Vec<Report>, sources: Vec<SourceFile>) -> Self {
        let texts = sources.into_iter().filter_map(text_of).collect();
        Self { reports: Vec::new(), texts }.into_reports(reports)
    }

    /// Other reports on the same sources.
    pub(crate) fn with_reports(&self, reports: Vec<Report>) -> Self {
        self.clone().into_reports(reports)
    }

    /// A file that is not among the sources is read from disk: MLIR keeps the places of its Python.
    fn into_reports(mut self, reports: Vec<Report>) -> Self {
        let all = reports.iter().flat_map(|report| report.notes.iter().chain([report]));
        for SourcePosition { file, .. } in all.flat_map(|report| &report.positions) {
            if !self.texts.contains_key(file) && Path::new(file).is_file() {
                self.texts.extend(read_file(file.as_ref()).ok().and_then(text_of));
            }
        }
        Self { reports, ..self }
    }

    /// Each error and warning, in the order in which they were found.
    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    /// Keeps what concerns the user of one of Oven's launchers. Those add any extra shared memory
    /// themselves, and a note, such as that a product is made exactly, tells of no fault.
    pub fn retain_for_launch(&mut self) {
        self.reports.retain(|report| {
            report.severity != Severity::Remark && !report.message.contains("_extra_shared_bytes'")
        });
    }

    /// The message and its place, then the calls that led there.
    fn groups<'a>(&'a self, report: &'a Report, title: Group<'a>) -> Vec<Group<'a>> {
        const CALLS_AT_EACH_END: usize = 5;
        let hidden =
            1 + CALLS_AT_EACH_END..report.positions.len().saturating_sub(CALLS_AT_EACH_END);
        let mut groups = vec![title];
        for (depth, position) in report.positions.iter().enumerate() {
            if hidden.len() > 1 && hidden.contains(&depth) {
                let title =
                    || Level::NOTE.secondary_title(format!("through {} more calls", hidden.len()));
                groups.extend((depth == hidden.start).then(|| Group::with_title(title())));
                continue;
            }
            let group = match groups.pop_if(|_| depth == 0) {
                Some(title) => title,
                None => Group::with_title(Level::NOTE.secondary_title("called from here")),
            };
            groups.push(self.with_place(group, position));
        }
        if let Some(help) = &report.help {
            groups[0] = groups[0].clone().element(Level::HELP.message(help));
        }
        groups
    }

    fn with_place<'a>(&'a self, group: Group<'a>, position: &'a SourcePosition) -> Group<'a> {
        let file = position.file.as_str();
        let text = self.texts.get(file);
        match text.and_then(|text| line_and_span(text, position)) {
            Some((line, span)) => group.element(
                Snippet::source(line)
                    .line_start(position.line as usize)
                    .path(file)
                    .annotation(AnnotationKind::Primary.span(span)),
            ),
            None if position.line == 0 => group.element(Origin::path(file)),
            None => group.element(
                Origin::path(file)
                    .line(position.line as usize)
                    .char_column(position.column as usize),
            ),
        }
    }
}

fn text_of(source: SourceFile) -> Option<(String, String)> {
    Some((source.name, String::from_utf8(source.bytes).ok()?))
}

/// A position's line, and the bytes of that which it stands for.
fn line_and_span<'t>(text: &'t str, position: &SourcePosition) -> Option<(&'t str, Range<usize>)> {
    // No person has written a longer one, and laying it out could take seconds.
    const MAX_LINE_BYTES: usize = 100_000;
    let line = text.split('\n').nth((position.line as usize).checked_sub(1)?)?;
    let line = line.trim_end_matches('\r');
    let start = line.floor_char_boundary((position.column as usize).saturating_sub(1));
    let end = line.ceil_char_boundary(start + position.length.max(1) as usize);
    (line.len() <= MAX_LINE_BYTES).then_some((line, start..end))
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let renderer = if f.alternate() { Renderer::styled() } else { Renderer::plain() };
        for report in &self.reports {
            let level = match report.severity {
                Severity::Error => Level::ERROR,
                Severity::Warning => Level::WARNING,
                _ => Level::NOTE,
            };
            let mut groups =
                self.groups(report, Group::with_title(level.primary_title(&report.message)));
            for note in &report.notes {
                let title = Group::with_title(Level::NOTE.secondary_title(&note.message));
                groups.extend(self.groups(note, title));
            }
            writeln!(f, "{}\n", renderer.render(&groups))?;
        }
        Ok(())
    }
}
