//! How an edited copy takes the place of the original.

use crate::model::shape;
use crate::model::site::Role;
use crate::tokens;
use syn::Expr;

#[derive(Clone, Copy)]
pub enum Layout {
    /// `if active { copy } else { original }`, which drops the original's temporaries at once.
    Branches,
    /// As `Branches`, with the value of each dropped, so that their types may differ.
    Statements,
    /// `'label: { if active { break 'label copy } original }`, which leaves them their full life.
    EarlyExit,
}

impl Layout {
    pub fn of(expr: &Expr, role: Role) -> Layout {
        let is_simple = matches!(expr, Expr::Lit(_) | Expr::ForLoop(_))
            || shape::is_signed_or_cast_literal(expr);
        match role {
            Role::Statement(Some(_)) => Layout::Statements,
            // A labelled block may not hold a bare `break`.
            _ if is_simple || role.is_unit() || may_jump(expr) => Layout::Branches,
            _ => Layout::EarlyExit,
        }
    }
}

/// Any macro may hold a jump. That is assumed only where the value cannot borrow from a temporary.
fn may_jump(expr: &Expr) -> bool {
    let is_opaque = shape::is_opaque_macro;
    let names = tokens::names_in(expr);
    names.contains("break")
        || names.contains("continue")
        || match expr {
            _ if is_opaque(expr) => true,
            Expr::Binary(_) | Expr::If(_) => {
                shape::contains(expr, is_opaque) || shape::has_fragment(expr)
            }
            Expr::Macro(call) => shape::macro_arguments(&call.mac)
                .iter()
                .flatten()
                .any(|part| shape::contains(part, is_opaque)),
            _ => false,
        }
}
