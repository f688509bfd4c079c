//! Reads rustc's errors and warnings, and where in the workspace each one points.

use crate::build::blame::CompilerError;
use crate::build::tree::DRAFT;
use crate::model::source::{Location, Position};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use std::path::Path;

/// `root` is the directory in which rustc ran, with these `remappings` of the paths that it shows.
pub fn read(
    stderr: &[u8],
    level: DiagnosticLevel,
    root: &Path,
    remappings: &[(&str, &str)],
) -> Vec<CompilerError> {
    let file_shown_as = |shown: &Path| {
        let undo =
            |&(from, to): &(&str, &str)| Some(Path::new(from).join(shown.strip_prefix(to).ok()?));
        let mut paths = remappings.iter().filter_map(undo).chain([shown.to_owned()]);
        paths.find_map(|path| super::below(root, &root.join(path)))
    };
    let text = String::from_utf8_lossy(stderr);
    let diagnostics = text
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    let is_wanted =
        |said: &Diagnostic| said.level == level && !said.message.starts_with("aborting due to");
    diagnostics
        .filter(is_wanted)
        .map(|error| describe(error, &file_shown_as))
        .collect()
}

/// The user has not asked for these, and cargo may be set to fail on any.
pub fn without_warnings(stderr: &[u8]) -> Vec<u8> {
    let is_warning = |line| {
        let said = serde_json::from_slice::<Diagnostic>(line);
        said.is_ok_and(|it| it.level == DiagnosticLevel::Warning)
    };
    let lines = stderr.split_inclusive(|&byte| byte == b'\n');
    Vec::from_iter(lines.filter(|line| !is_warning(line))).concat()
}

/// The file and line of the draft that caused the error, if one did, and the message.
pub fn in_draft(error: &CompilerError) -> Option<(String, u32, String)> {
    let (file, location) = error.spots.iter().find(|(file, _)| file.ends_with(DRAFT))?;
    Some((file.clone(), location.start.line, error.message.clone()))
}

fn describe(error: Diagnostic, file: &impl Fn(&Path) -> Option<String>) -> CompilerError {
    let mut spans: Vec<&DiagnosticSpan> = error.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    spans.extend(error.children.iter().flat_map(|child| &child.spans));
    spans.retain(|span| span.suggested_replacement.is_none());
    let spots = spans.into_iter().flat_map(|span| {
        let call_sites =
            std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span));
        call_sites.filter_map(|span| Some((file(span.file_name.as_ref())?, location(span))))
    });
    CompilerError {
        spots: spots.collect(),
        message: error.message.lines().next().unwrap_or_default().to_owned(),
        code: error.code.map(|code| code.code).unwrap_or_default(),
    }
}

fn location(span: &DiagnosticSpan) -> Location {
    let at = |line: usize, column: usize| Position {
        line: line as u32,
        column: column as u32,
    };
    Location {
        start: at(span.line_start, span.column_start),
        end: at(span.line_end, span.column_end),
    }
}
