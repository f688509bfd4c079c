//! Makes templates of what the tests already do: each value that one looks at, with the statements
//! that lead to it.

use super::arguments::CallWriter;
use super::engine::protocol::SUBJECT;
use super::literals::{Literals, arguments, name_of};
use super::survey::{Function, Module, Survey};
use super::template::{Code, Piece, Template};
use std::collections::BTreeSet;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, Stmt};

/// Nobody would merge a test with more before its assertion.
const MOST_STATEMENTS: usize = 8;
/// These only say what the test expects of a value, which with other literals may not hold.
const EXPECTATIONS: &[&str] = &[
    "unwrap",
    "unwrap_err",
    "expect",
    "expect_err",
    "is_ok",
    "is_err",
    "is_some",
    "is_none",
];

/// `function` is a test, or a helper of the tests, whose parameters are then made up.
pub fn templates(survey: &Survey, function: &Function) -> Vec<Template> {
    let home = function.definition.module;
    let mut reader = Reader {
        survey,
        function,
        module: &survey.modules[home],
        statements: Vec::new(),
        templates: Vec::new(),
    };
    for parameter in &function.signature.inputs {
        let syn::FnArg::Typed(it) = parameter else {
            return Vec::new();
        };
        let value = CallWriter::new(survey, home).value(&it.ty, function.into());
        reader.bind(&it.pat, value, BTreeSet::new());
    }
    reader.read(&function.body.stmts);
    // What makes a test's `unsafe` block sound may be its very literals.
    let is_safe = |it: &Template| !it.written(&it.draft().seed, SUBJECT).contains("unsafe {");
    reader.templates.into_iter().filter(is_safe).collect()
}

struct Statement {
    /// `None` if it binds names to values that a template cannot have.
    code: Option<Code>,
    defines: BTreeSet<String>,
    uses: BTreeSet<String>,
    is_mutable: bool,
    /// The variable whose method it calls, which may change it even if it is not `mut`.
    receiver: Option<String>,
}

struct Reader<'a> {
    survey: &'a Survey,
    function: &'a Function,
    module: &'a Module,
    /// Those that are in scope.
    statements: Vec<Statement>,
    templates: Vec<Template>,
}

impl Reader<'_> {
    fn read(&mut self, block: &[Stmt]) {
        for statement in block {
            match statement {
                Stmt::Local(local) => {
                    if let (Some(value), false) =
                        (&local.init, matches!(local.pat, syn::Pat::Type(_)))
                    {
                        self.look_at(&value.expr);
                    }
                    self.add(statement, Bindings::of(&local.pat));
                }
                Stmt::Item(item) => {
                    let mut bindings = Bindings::default();
                    bindings.visit_item(item);
                    self.add(statement, bindings);
                }
                Stmt::Macro(it) => self.read_macro(&it.mac, statement),
                Stmt::Expr(expr, _) => self.read_expression(expr, statement),
            }
        }
    }

    fn read_macro(&mut self, call: &syn::Macro, statement: &Stmt) {
        if name_of(&call.path).contains("assert") {
            (arguments(call).iter().take(2)).for_each(|it| self.look_at(it));
        } else {
            self.add(statement, Bindings::default());
        }
    }

    fn read_expression(&mut self, expr: &Expr, statement: &Stmt) {
        let outer = self.statements.len();
        match expr {
            Expr::Macro(it) => return self.read_macro(&it.mac, statement),
            Expr::Block(it) => self.read(&it.block.stmts),
            Expr::If(it) => self.look_at(&it.cond),
            Expr::Match(it) => self.look_at(&it.expr),
            Expr::ForLoop(it) => {
                let first = first_item(&it.expr).map(|it| self.with_holes(it));
                let (value, uses) = first.map_or((None, BTreeSet::new()), |it| (Some(it.0), it.1));
                self.bind(&it.pat, value, uses);
                self.read(&it.body.stmts);
            }
            Expr::Call(call) => {
                call.args.iter().for_each(|it| self.look_at(it));
                self.look_at(expr);
            }
            _ => self.look_at(expr),
        }
        self.statements.truncate(outer);
        if !matches!(expr, Expr::Block(_) | Expr::If(_) | Expr::Match(_)) {
            self.add(statement, Bindings::default());
        }
    }

    fn add(&mut self, statement: &Stmt, bindings: Bindings) {
        let mut holes = Literals::new(self.survey, self.function);
        holes.visit_stmt(statement);
        let (mut code, uses) = holes.finish(self.module, statement.span().byte_range());
        if matches!(statement, Stmt::Expr(expr, None) if !matches!(expr, Expr::ForLoop(_))) {
            code = code + ";";
        }
        self.statements.push(Statement {
            code: Some(code),
            defines: bindings.names,
            uses,
            is_mutable: bindings.is_mutable,
            receiver: match statement {
                Stmt::Expr(expr, _) => receiver(expr),
                _ => None,
            },
        });
    }

    /// With the names that it uses.
    fn with_holes(&self, expr: &Expr) -> (Code, BTreeSet<String>) {
        let mut holes = Literals::new(self.survey, self.function);
        holes.visit_expr(expr);
        holes.finish(self.module, expr.span().byte_range())
    }

    fn bind(&mut self, pattern: &syn::Pat, value: Option<Code>, uses: BTreeSet<String>) {
        let Bindings { names, is_mutable } = Bindings::of(pattern);
        let start = format!(
            "let {} = ",
            self.module.source(pattern).trim_start_matches('&')
        );
        self.statements.push(Statement {
            code: value.map(|value| Code::from(start) + value + ";"),
            defines: names,
            uses,
            is_mutable,
            receiver: None,
        });
    }

    fn look_at(&mut self, expr: &Expr) {
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Let(syn::ExprLet { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. }) => self.look_at(expr),
            Expr::MethodCall(call) if EXPECTATIONS.iter().any(|it| call.method == it) => {
                self.look_at(&call.receiver)
            }
            // The error itself may be compared, which outlasts its wording.
            Expr::MethodCall(it)
                if self
                    .module
                    .source(expr)
                    .replace(char::is_whitespace, "")
                    .ends_with("_err().to_string()") =>
            {
                self.look_at(&it.receiver)
            }
            Expr::Macro(it) if name_of(&it.mac.path) == "matches" => {
                let first = |input: syn::parse::ParseStream| {
                    let first = input.parse::<Expr>()?;
                    input.parse::<proc_macro2::TokenStream>().map(|_| first)
                };
                (it.mac.parse_body_with(first).iter()).for_each(|it| self.look_at(it));
            }
            Expr::Binary(it) => {
                self.look_at(&it.left);
                self.look_at(&it.right);
                // With other literals, a comparison with what the test expects says next to nothing.
                let is_expected = |side: &Expr| {
                    matches!(side, Expr::Lit(_)) || self.module.source(side).contains("expected")
                };
                let is_equality = matches!(it.op, syn::BinOp::Eq(_) | syn::BinOp::Ne(_));
                if !(is_equality && (is_expected(&it.left) || is_expected(&it.right))) {
                    self.templates.extend(self.template(expr));
                }
            }
            Expr::Call(_)
            | Expr::MethodCall(_)
            | Expr::Await(_)
            | Expr::Field(_)
            | Expr::Index(_)
            | Expr::Macro(_)
            | Expr::Path(_) => self.templates.extend(self.template(expr)),
            _ => {}
        }
    }

    /// Goes back through the statements for those that define or may change what `subject` uses.
    fn template(&self, subject: &Expr) -> Option<Template> {
        let (code, mut needed) = self.with_holes(subject);
        let mut setup = Vec::new();
        for (index, statement) in self.statements.iter().enumerate().rev() {
            let is_mutable = |name: &String| {
                let mut earlier = self.statements[..index].iter().rev();
                let definition = earlier.find(|it| it.defines.contains(name));
                definition.is_some_and(|it| it.is_mutable)
            };
            let may_change = statement.uses.intersection(&needed).any(is_mutable)
                || statement
                    .receiver
                    .as_ref()
                    .is_some_and(|it| needed.contains(it));
            if !statement.defines.is_disjoint(&needed) {
                needed.retain(|name| !statement.defines.contains(name));
                setup.push(statement.code.clone()? + "\n");
            } else if may_change && statement.defines.is_empty() {
                setup.push(Piece::Optional(statement.code.clone()?).into());
            } else {
                continue;
            }
            needed.extend(statement.uses.iter().cloned());
        }
        // The value of a plain `let` has a template already.
        let is_repeat = matches!(subject, Expr::Path(_)) && !self.is_annotated_or_changed(subject);
        (setup.len() <= MOST_STATEMENTS && !is_repeat).then(|| Template {
            home: self.function.definition.module,
            setup: setup.into_iter().rfold(Code::default(), |all, it| all + it),
            subject: code,
            is_compound: matches!(subject, Expr::Binary(_)),
            conditions: self.function.definition.conditions.clone(),
            ..Template::default()
        })
    }

    fn is_annotated_or_changed(&self, variable: &Expr) -> bool {
        let name = self.module.source(variable);
        let mut earlier = self.statements.iter().rev();
        let is_plain = |it: &Statement| {
            let first = it.code.as_ref().and_then(|code| code.0.first());
            matches!(first, Some(Piece::Text(text)) if text.starts_with(&format!("let {name} =")))
        };
        (earlier.find(|it| it.defines.contains(name))).is_some_and(|it| !is_plain(it))
    }
}

/// The variable that a chain of method calls starts from.
fn receiver(expr: &Expr) -> Option<String> {
    match expr {
        Expr::MethodCall(it) => receiver(&it.receiver),
        Expr::Await(it) => receiver(&it.base),
        Expr::Field(it) => receiver(&it.base),
        Expr::Try(it) => receiver(&it.expr),
        Expr::Path(it) => it.path.get_ident().map(ToString::to_string),
        _ => None,
    }
}

/// The first value of a loop over a written array or range.
fn first_item(items: &Expr) -> Option<&Expr> {
    match items {
        Expr::Array(array) => array.elems.first(),
        Expr::Range(range) => range.start.as_deref(),
        Expr::Reference(it) => first_item(&it.expr),
        Expr::MethodCall(call) if call.method == "iter" => first_item(&call.receiver),
        _ => None,
    }
}

/// The names that a pattern or an item defines.
#[derive(Default)]
struct Bindings {
    names: BTreeSet<String>,
    is_mutable: bool,
}

impl Bindings {
    fn of(pattern: &syn::Pat) -> Bindings {
        let mut bindings = Bindings::default();
        bindings.visit_pat(pattern);
        bindings
    }
}

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, it: &syn::PatIdent) {
        self.is_mutable |= it.mutability.is_some();
        self.names.insert(it.ident.to_string());
    }

    fn visit_use_name(&mut self, it: &syn::UseName) {
        self.names.insert(it.ident.to_string());
    }

    fn visit_item_const(&mut self, it: &syn::ItemConst) {
        self.names.insert(it.ident.to_string());
    }

    fn visit_item_fn(&mut self, it: &syn::ItemFn) {
        self.names.insert(it.sig.ident.to_string());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each template with its seed, and how many holes it has.
    fn found(test: &str) -> Vec<(String, usize)> {
        let source = format!("pub enum Side {{ Left, Right }} {test}");
        let survey = Survey::example(&[("src/lib.rs", &source)]);
        let all = templates(&survey, &survey.functions[0]);
        let seeds = all.iter().map(|it| (it, it.draft().seed));
        seeds
            .map(|(it, seed)| (it.written(&seed, SUBJECT), seed.len()))
            .collect()
    }

    #[test]
    fn a_value_comes_with_only_the_statements_that_lead_to_it() {
        let test = r#"fn t() {
            let other = 1; let mut cart = Cart::new(-2.5); log(other); cart.add("é", Side::Right);
            assert_eq!(cart.total().unwrap(), 3, "{}", ignored());
        }"#;
        let expected =
            "let mut cart = Cart::new(-2.5);\ncart.add(\"é\", Side::Right);\ncart.total()";
        assert_eq!(found(test).last(), Some(&(expected.into(), 4)));
    }

    #[test]
    fn a_shared_value_may_be_changed_by_its_methods_and_a_question_mark_unwraps() {
        let test = "async fn t() -> Result<()> {
            let db = Db::open()?; db.put(1).await?; assert_eq!(db.len().await, 1); Ok(())
        }";
        let expected = "let db = Db::open().unwrap();\ndb.put(1).await.unwrap();\ndb.len().await";
        assert!(
            found(test).contains(&(expected.into(), 2)),
            "{:?}",
            found(test)
        );
    }

    #[test]
    fn an_unsafe_block_gets_no_other_literals() {
        let test = "fn t() { let mut v = new(); unsafe { v.set_len(1) }; assert!(v.is_full()); }";
        assert_eq!(found(test), [("new()".into(), 0)]);
    }

    #[test]
    fn loops_and_the_parameters_of_helpers_become_variables() {
        let test = r#"fn t(name: &str, unknown: Other) {
            for n in [4, 5] { assert!(matches!(f(name, format!("{n}")), Ok(1))); }
            assert!(g(unknown));
        }"#;
        let expected = "let name = \"\";\nlet n = 4;\nf(name, format!(\"{n}\"))";
        assert_eq!(found(test), [(expected.into(), 2)]);
    }
}
