//! Puts holes in place of the literals and enum variants of a test's code.

use super::engine::protocol::Value;
use super::survey::{Function, Module, Survey};
use super::template::{Code, Literal, Piece};
use std::collections::BTreeSet;
use std::ops::Range;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Token};

/// Finds the literals of some code that may vary, and the names that it uses.
pub struct Literals<'a> {
    survey: &'a Survey,
    module: usize,
    found: Vec<(Range<usize>, Code)>,
    uses: BTreeSet<String>,
}

impl<'a> Literals<'a> {
    pub fn new(survey: &'a Survey, function: &Function) -> Self {
        Literals {
            survey,
            module: function.definition.module,
            found: Vec::new(),
            uses: BTreeSet::new(),
        }
    }

    pub fn finish(mut self, module: &Module, whole: Range<usize>) -> (Code, BTreeSet<String>) {
        let text = |range: Range<usize>| module.text[range].replace("\r\n", "\n");
        let (mut code, mut from) = (Code::default(), whole.start);
        self.found.sort_by_key(|(range, _)| range.start);
        for (range, hole) in self.found {
            code = code + text(from..range.start) + hole;
            from = range.end;
        }
        (code + text(from..whole.end), self.uses)
    }

    /// Any variant of the enum that a path such as `Alignment::Right` names.
    fn variants(&self, path: &syn::Path) -> Option<Code> {
        let name = path.segments.iter().nth_back(1)?.ident.to_string();
        let all = &self.survey.type_named(&name, self.module)?.unit_variants;
        let written = name_of(path);
        let seed = all.iter().position(|it| *it == written)?;
        let start = self.survey.modules[self.module]
            .source(path)
            .strip_suffix(&written)?;
        let options = all.iter().map(|it| format!("{start}{it}").into());
        Some(Piece::Choice(options.collect(), seed).into())
    }
}

fn literal(written: &Lit, sign: i8) -> Option<Code> {
    let suffix = written.suffix().to_owned();
    let (literal, value) = match written {
        Lit::Bool(it) => return Some(Code::truth(it.value)),
        Lit::Str(it) => (Literal::Text, Value::Text(it.value())),
        Lit::ByteStr(it) => {
            let text = it.value().into_iter().map(char::from).collect();
            (Literal::Bytes, Value::Text(text))
        }
        Lit::Char(it) => (Literal::Char, Value::Integer(u32::from(it.value()).into())),
        Lit::Byte(it) => (Literal::Byte, Value::Integer(it.value().into())),
        Lit::Int(it) if !suffix.starts_with('f') => {
            let number = it.base10_parse::<i128>().ok()? * i128::from(sign);
            (Literal::Integer(suffix), Value::Integer(number))
        }
        Lit::Float(it) => {
            let number = it.base10_parse::<f64>().ok()? * f64::from(sign);
            (Literal::Float(suffix), Value::Float(number))
        }
        _ => return None,
    };
    Some(Piece::Literal(literal, value).into())
}

impl Visit<'_> for Literals<'_> {
    fn visit_expr(&mut self, expr: &Expr) {
        // With other literals, its logic would often be nonsense, such as `n % 1 == 0`.
        if let Expr::Closure(closure) = expr {
            let before = self.found.len();
            self.visit_expr(&closure.body);
            return self.found.truncate(before);
        }
        let hole = match expr {
            Expr::Lit(it) => literal(&it.lit, 1),
            Expr::Unary(it) => match (&it.op, &*it.expr) {
                (syn::UnOp::Neg(_), Expr::Lit(it)) => literal(&it.lit, -1),
                _ => None,
            },
            Expr::Path(it) => self.variants(&it.path),
            // The new test returns nothing.
            Expr::Try(it) => {
                self.found
                    .push((it.question_token.span().byte_range(), ".unwrap()".into()));
                None
            }
            Expr::Repeat(it) if matches!(*it.expr, Expr::Lit(_)) => return,
            Expr::Repeat(it) => return self.visit_expr(&it.expr),
            Expr::MethodCall(call) if call.method == "expect" => {
                return self.visit_expr(&call.receiver);
            }
            _ => None,
        };
        match hole {
            Some(hole) => self.found.push((expr.span().byte_range(), hole)),
            None => visit::visit_expr(self, expr),
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let first = path.segments.first();
        self.uses.extend(first.map(|it| it.ident.to_string()));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        for argument in arguments(call) {
            match &argument {
                // It may be a format, which must be a literal and can name variables.
                Expr::Lit(syn::ExprLit {
                    lit: Lit::Str(text),
                    ..
                }) if name_of(&call.path) != "vec" => {
                    let text = text.value();
                    let fields = text.split('{').skip(1);
                    let names = fields.filter_map(|it| it.split([':', '}']).next());
                    self.uses.extend(names.map(String::from));
                }
                _ => self.visit_expr(&argument),
            }
        }
    }

    // Their literals must be constant.
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_type(&mut self, _: &syn::Type) {}
}

pub fn name_of(path: &syn::Path) -> String {
    let last = path.segments.last();
    last.map(|it| it.ident.to_string()).unwrap_or_default()
}

/// Empty unless they are expressions with commas between.
pub fn arguments(call: &syn::Macro) -> Vec<Expr> {
    let parsed = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
    parsed.into_iter().flatten().collect()
}
