//! What an error says about a mutant.

use super::CompilerError;
use crate::model::listing::Listed;
use crate::model::source::{Location, Position};
use mutagen_syntax::protocol::{Function, Proviso, Risk};

/// A type lacks a trait, an operator, a method or an index, or a name or an argument is missing.
const LACKS: &[&str] = &[
    "E0061", "E0063", "E0277", "E0368", "E0369", "E0423", "E0425", "E0433", "E0599", "E0600",
    "E0608",
];
const MISMATCHES: &[&str] = &["E0308", "E0317"];
/// A value is moved, borrowed, or not yet set. The cause is often a jump or an assignment that has gone.
const MOVES: &[&str] = &[
    "E0381", "E0382", "E0384", "E0499", "E0502", "E0503", "E0505", "E0506",
];

pub fn is_about_moves(failure: &CompilerError) -> bool {
    MOVES.contains(&&*failure.code)
}

/// Whether an error at a mutant's landmark would be there without its guard.
pub fn is_edits_fault(function: &Function, listed: &Listed, failure: &CompilerError) -> bool {
    let record = &listed.record;
    // A guard takes values, and gives the edit the type of the original.
    let is_lacking =
        LACKS.contains(&&*failure.code) && !failure.message.contains("size for values");
    let is_lacking = is_lacking || lacks_a_rule_for_a_literal(failure);
    let is_mismatch = MISMATCHES.contains(&&*failure.code);
    match record.risk {
        _ if is_about_captures(listed, failure) => false,
        Risk::Flow => is_lacking || is_mismatch,
        Risk::Checked => {
            is_lacking || is_mismatch && record.acts_on_entry && function.can_be_copied
        }
        _ => false,
    }
}

/// No guard begins with a literal, so it is the edit's that the macro refuses.
fn lacks_a_rule_for_a_literal(failure: &CompilerError) -> bool {
    let is_literal =
        |token: &str| token.starts_with(|it: char| it.is_ascii_digit() || "'\"".contains(it));
    let message = failure.message.strip_prefix("no rules expected");
    message
        .and_then(|rest| rest.split('`').nth(1))
        .is_some_and(is_literal)
}

pub fn is_about_captures(listed: &Listed, failure: &CompilerError) -> bool {
    let landmark = listed.record.capture_landmark.map(Position::from);
    let mut spots = failure.spots.iter();
    spots.any(|(_, spot)| Some(spot.start) == landmark && spot.start == spot.end)
}

/// The lowest is the likeliest cause of an error. `None` if it can hardly be the cause.
pub fn likelihood(listed: &Listed, failure: &CompilerError) -> Option<(u8, u32, u32)> {
    let (host, spots) = (Location::from(listed.record.host), || {
        failure.spots.iter().map(|(_, spot)| *spot)
    });
    let main = spots().next()?;
    let gap = |one: Position, other: Position| {
        (
            one.line.abs_diff(other.line),
            one.column.abs_diff(other.column),
        )
    };
    let is_about_moves = is_about_moves(failure);
    let cause = spots().nth(1).unwrap_or(main);
    let (rank, (lines, columns)) = match listed.record.risk {
        // It may be rejected for want of a default, and would then seem to explain the error.
        _ if is_about_moves && listed.record.proviso == Proviso::HasDefault => return None,
        // rustc points at the assignments that may be skipped.
        Risk::Flow if is_about_moves && spots().any(|spot| spot.start == host.start) => (0, (0, 0)),
        Risk::Flow if is_about_moves && host.end >= cause.end => (0, gap(host.end, cause.end)),
        _ if host == main && !is_about_moves => {
            (u8::from(listed.record.risk == Risk::Safe), (0, 0))
        }
        Risk::Flow if main.contains(host) => (2, gap(host.end, main.end)),
        Risk::Flow if cause.contains(host) => (2, gap(host.end, cause.end)),
        Risk::Checked | Risk::Flow if !listed.record.acts_on_entry && host.contains(main) => {
            (3, gap(host.start, main.start))
        }
        Risk::Flow => (4, gap(host.start, main.start)),
        Risk::Checked if !listed.record.acts_on_entry => (5, gap(host.start, main.start)),
        _ if spots().any(|spot| spot.contains(host) || host.contains(spot)) => {
            (6, gap(host.start, main.start))
        }
        _ => return None,
    };
    Some((rank, lines, columns))
}
