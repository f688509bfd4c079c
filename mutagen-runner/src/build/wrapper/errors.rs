//! Reads rustc's errors, and where in the workspace each one points.

use crate::build::blame::{CompilerError, Spot};
use crate::build::tree::DRAFT;
use crate::model::source::{Location, Position};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use std::path::Path;

/// `root` is the directory in which rustc ran.
pub fn read(stderr: &[u8], root: &Path) -> Vec<CompilerError> {
    let text = String::from_utf8_lossy(stderr);
    let diagnostics = text
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok());
    let is_error = |said: &Diagnostic| {
        said.level == DiagnosticLevel::Error && !said.message.starts_with("aborting due to")
    };
    diagnostics
        .filter(is_error)
        .map(|error| describe(error, root))
        .collect()
}

/// The file and line of the draft that caused the error, if one did, and the message.
pub fn in_draft(error: &CompilerError) -> Option<(String, u32, String)> {
    let (file, location) = error.spots.iter().find(|(file, _)| file.ends_with(DRAFT))?;
    Some((file.clone(), location.start.line, error.message.clone()))
}

fn describe(error: Diagnostic, root: &Path) -> CompilerError {
    let mut spans: Vec<&DiagnosticSpan> = error.spans.iter().collect();
    spans.sort_by_key(|span| !span.is_primary);
    spans.extend(error.children.iter().flat_map(|child| &child.spans));
    spans.retain(|span| span.suggested_replacement.is_none());
    let spots = spans.into_iter().flat_map(|span| {
        let call_sites =
            std::iter::successors(Some(span), |span| Some(&span.expansion.as_ref()?.span));
        call_sites.filter_map(|span| spot(span, root))
    });
    let mut message = error.message.clone();
    for note in error
        .children
        .iter()
        .filter(|child| child.message.contains("no two closures"))
    {
        message += &format!("\n{}", note.message);
    }
    CompilerError {
        spots: spots.collect(),
        message,
        code: error.code.map(|code| code.code).unwrap_or_default(),
    }
}

fn spot(span: &DiagnosticSpan, root: &Path) -> Option<Spot> {
    let at = |line: usize, column: usize| Position {
        line: line as u32,
        column: column as u32,
    };
    let file = super::below(root, &root.join(&span.file_name))?;
    let (start, end) = (
        at(span.line_start, span.column_start),
        at(span.line_end, span.column_end),
    );
    Some((file, Location { start, end }))
}
