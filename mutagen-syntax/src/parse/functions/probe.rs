//! The statement that the runner puts at the start of a body, so that the function tells of its calls.

use super::function::Code;
use crate::model::shape;
use syn::{Expr, Lit, Stmt};

/// `::__mutagen::__private::enter(0x0123456789ab);`
pub struct EntryProbe {
    statement: Stmt,
    /// The twelve digits.
    pub key: String,
}

impl EntryProbe {
    /// It is no part of the user's code, so no id or digest may depend on it.
    pub fn take(code: &mut Code) -> Option<EntryProbe> {
        let Code::Body(_, body) = code else {
            return None;
        };
        let Stmt::Expr(Expr::Call(call), Some(_)) = body.stmts.first()? else {
            return None;
        };
        let names = shape::callee(call)?.segments.iter().map(|it| &it.ident);
        let (
            true,
            Some(Expr::Lit(syn::ExprLit {
                lit: Lit::Int(key), ..
            })),
        ) = (
            names.eq(["__mutagen", "__private", "enter"]),
            call.args.first(),
        )
        else {
            return None;
        };
        let key = key.to_string().strip_prefix("0x")?.to_owned();
        let statement = body.stmts.remove(0);
        Some(EntryProbe { statement, key })
    }

    pub fn put_back(self, code: &mut Code) {
        if let Code::Body(_, body) = code {
            body.stmts.insert(0, self.statement);
        }
    }
}
