//! Writes the code that switches mutants on.
//!
//! With no mutant active the original must run as written: its operands once and in order, its own
//! operator driving inference, and its temporaries living as long as before.

pub mod default;
pub mod idle;
mod layout;
mod operators;
mod patterns;
mod switch;
mod wrap;

pub use layout::Layout;
pub use switch::{are_in, Runtime, Switch, EXPORTED_RUNTIME};

use crate::model::shape::{self, peel};
use crate::model::site::NodeId;
use crate::parse::functions::Code;
use crate::parse::macros::{self, Opened, Part};
use crate::tokens::{self, Extent};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned, ToTokens};
use std::collections::HashMap;
use std::mem;
use switch::operand;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Block, Expr, Pat, Stmt};
use wrap::{begin_turn, prepend};

/// All that is to be written into one function.
pub struct Guards {
    pub runtime: Runtime,
    /// The key that the function logs when it is first called.
    pub entry: Option<String>,
    /// The ids of the mutants that are compiled in, in the order that guards count them.
    pub ids: Vec<String>,
    pub hosts: HashMap<NodeId, (Layout, Vec<Switch>)>,
    /// The loops that count their turns, so that a runaway mutant ends, each with whether it can
    /// see the function's variables.
    pub loops: HashMap<NodeId, bool>,
    /// While all its guards are idle, the function runs a copy of its body that has none.
    pub has_idle_copy: bool,
    /// For a closure, places that must be `Copy`, each with the landmark at which rustc objects.
    pub copied_captures: HashMap<NodeId, Vec<(TokenStream, Span)>>,
    /// Items that make the mutants known to the registry.
    pub registration: TokenStream,
}

impl Guards {
    pub fn new(runtime: Runtime) -> Self {
        Guards {
            runtime,
            entry: None,
            ids: Vec::new(),
            hosts: HashMap::new(),
            loops: HashMap::new(),
            has_idle_copy: false,
            copied_captures: HashMap::new(),
            registration: TokenStream::new(),
        }
    }

    pub fn has_table(&self) -> bool {
        self.entry.is_some() || !self.ids.is_empty()
    }

    pub fn write(self, code: &mut Code, macros: Opened) {
        let (entry, ids) = (self.entry.as_deref().unwrap_or(""), self.ids.concat());
        let table = self.has_table().then(|| self.runtime.table(entry, &ids));
        let enter = self.has_table().then(|| self.runtime.enter());
        let registration = &self.registration;
        let items = Some(quote!(#table #registration)).filter(|items| !items.is_empty());
        let mut writer = Writer {
            guards: self,
            macros,
            conditions: Vec::new(),
            missing_table: None,
        };
        match code {
            Code::Body(signature, body) => {
                let Guards {
                    has_idle_copy,
                    runtime,
                    ..
                } = &writer.guards;
                let copy = has_idle_copy.then(|| idle::copy(body, runtime));
                let on_entry = wrap::on_entry(&writer.take(NodeId::Block(&**body)));
                writer.visit_block_mut(body);
                let enter = enter.filter(|_| signature.constness.is_none());
                if let Some(items) = items {
                    prepend(body, on_entry);
                    if let Some(copy) = copy {
                        idle::choose(copy, body);
                    }
                    prepend(body, quote!(#items #enter));
                }
            }
            Code::Constant(value) => {
                writer.visit_expr_mut(value);
                if let Some(items) = items {
                    **value = after(items, value, Span::mixed_site());
                }
            }
            Code::Lazy(value) => {
                writer.visit_expr_mut(value);
                if let Some(items) = items {
                    **value = after(quote!(#items #enter), value, Span::mixed_site());
                }
            }
            Code::Rule(block) => {
                writer.missing_table = items.map(|items| quote!(#items #enter));
                writer.visit_block_mut(block);
            }
        }
    }
}

/// Works from the inside out, so that each node is still where it was found.
struct Writer {
    guards: Guards,
    macros: Opened,
    /// For the parts of the pattern that is being written.
    conditions: Vec<TokenStream>,
    /// In a macro's rule, the statements to put round each outermost expression with guards.
    missing_table: Option<TokenStream>,
}

impl Writer {
    fn with_table(&mut self, expr: &mut Expr, table: TokenStream) {
        if self.guards_any(|writer| writer.visit_expr_mut(expr)) {
            let attrs = shape::replace_attributes(expr, Vec::new());
            let value = operand(expr, Span::mixed_site());
            let block = Block {
                brace_token: syn::token::Brace(Span::mixed_site()),
                stmts: vec![Stmt::Expr(Expr::Verbatim(quote!(#table #value)), None)],
            };
            *expr = Expr::Block(syn::ExprBlock {
                attrs,
                label: None,
                block,
            });
        }
        self.missing_table = Some(table);
    }

    fn take(&mut self, host: NodeId) -> Vec<Switch> {
        let guarded = self.guards.hosts.remove(&host);
        guarded.map(|(_, switches)| switches).unwrap_or_default()
    }

    /// Walks some code, and says whether it got guards.
    fn guards_any(&mut self, walk: impl FnOnce(&mut Self)) -> bool {
        let before = self.guards.hosts.len();
        walk(self);
        self.guards.hosts.len() < before
    }

    /// A closure enters the table itself, since capturing the function's flag would change its type.
    fn closure_entry(&mut self, closure: NodeId) -> TokenStream {
        let mut statements = self.guards.runtime.enter();
        for (place, landmark) in self
            .guards
            .copied_captures
            .remove(&closure)
            .unwrap_or_default()
        {
            let place = tokens::respan(place, &|tree| tree.span().located_at(landmark));
            statements.extend(quote_spanned! {Span::mixed_site().located_at(landmark)=>
                if false { fn is_copy<T: Copy>(_: &T) {} is_copy(&#place); }
            });
        }
        statements
    }

    fn count_turns(&self, repeat: &mut Expr, has_guards: bool) {
        if let Some(&sees_flags) = self.guards.loops.get(&NodeId::Expr(repeat)) {
            let turn = self.guards.runtime.turn(repeat, has_guards && sees_flags);
            begin_turn(repeat, turn);
        }
    }
}

impl VisitMut for Writer {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if matches!(expr, Expr::Group(_)) {
            return keep_grouping(expr);
        }
        let is_value = |_: &mut _| match &*expr {
            Expr::Macro(call) => !shape::is_repetition(expr) && !macros::is_conditional(&call.mac),
            other => !shape::is_place(other),
        };
        if let Some(table) = self.missing_table.take_if(is_value) {
            return self.with_table(expr, table);
        }
        let id = NodeId::Expr(expr);
        let has_guards = self.guards_any(|writer| visit_mut::visit_expr_mut(writer, expr));
        let is_let_chain = shape::has_let(expr);
        match expr {
            Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_) => self.count_turns(expr, has_guards),
            Expr::Closure(closure) if has_guards => {
                // The closure captures by the rules of the edition of its last token.
                let written = Extent::of(&closure).first_span();
                *closure.body = after(self.closure_entry(id), &closure.body, written);
            }
            Expr::Async(future) if has_guards => prepend(&mut future.block, self.closure_entry(id)),
            Expr::Binary(chain) if is_let_chain => {
                for link in [&mut *chain.left, &mut *chain.right] {
                    if let Expr::Let(test) = link {
                        end_as_written(&mut test.expr, test.let_token.span);
                    }
                }
            }
            _ => {}
        }
        if let Some((layout, switches)) = self.guards.hosts.remove(&id) {
            let attributes = shape::replace_attributes(expr, Vec::new());
            wrap::expr(expr, &switches, layout);
            shape::replace_attributes(expr, attributes);
        }
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        visit_mut::visit_block_mut(self, block);
        // From the last back, so that each `let` is still where it was found.
        for at in (0..block.stmts.len()).rev() {
            if let Stmt::Local(local) = &block.stmts[at] {
                let switches = self.take(NodeId::Local(local));
                wrap::rest(block, at, &switches);
            }
        }
        let switches = self.take(NodeId::Block(block));
        wrap::branch(block, &switches);
    }

    fn visit_arm_mut(&mut self, arm: &mut Arm) {
        let outer = mem::take(&mut self.conditions);
        visit_mut::visit_arm_mut(self, arm);
        let mut conditions = mem::replace(&mut self.conditions, outer);
        conditions.extend(self.take(NodeId::Arm(arm)).iter().map(wrap::arm));
        patterns::restrict(&mut arm.pat, conditions);
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        visit_mut::visit_pat_mut(self, pattern);
        let switches = self.take(NodeId::Pattern(pattern));
        self.conditions.extend(patterns::part(pattern, &switches));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let Some(mut arguments) = self.macros.take(call) else {
            return;
        };
        let outer = mem::take(&mut self.conditions);
        let has_guards = self.guards_any(|writer| arguments.visit(writer));
        let mut conditions = mem::replace(&mut self.conditions, outer);
        for part in &mut arguments.0 {
            if let Part::Pattern(pattern) = part {
                patterns::restrict(pattern, mem::take(&mut conditions));
            }
        }
        if has_guards {
            call.tokens = arguments.into_token_stream();
        }
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// A block of these statements, whose value is `value`.
fn after(statements: TokenStream, value: &Expr, braces: Span) -> Expr {
    let value = operand(value, Span::mixed_site());
    Expr::Verbatim(quote_spanned!(braces=> { #statements #value }))
}

/// rustc forgets the grouping of a `macro_rules` fragment that has passed through an attribute.
fn keep_grouping(fragment: &mut Expr) {
    let regroups = |inner: &Expr| matches!(inner, Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_));
    if matches!(fragment, Expr::Group(group) if regroups(&group.expr)) {
        *fragment = Expr::Verbatim(operand(fragment, Span::mixed_site()));
    }
}

/// A `let` may be in a chain only if its last token is of edition 2024, and a guard's is not. The
/// user's own parentheses would draw a warning, so the guard goes into a tuple.
fn end_as_written(value: &mut Expr, written: Span) {
    match value {
        Expr::Binary(syn::ExprBinary { right: last, .. })
        | Expr::Range(syn::ExprRange {
            end: Some(last), ..
        })
        | Expr::Reference(syn::ExprReference { expr: last, .. })
        | Expr::Unary(syn::ExprUnary { expr: last, .. }) => end_as_written(last, written),
        Expr::Paren(inner) if matches!(*inner.expr, Expr::Verbatim(_)) => {
            let guard = peel(value);
            *value = Expr::Verbatim(quote_spanned!(written=> (#guard,).0));
        }
        _ => {}
    }
}

#[test]
fn a_fragment_that_could_regroup_gets_parentheses() {
    let delimiters = |code: &str| {
        let (attrs, expr) = (Vec::new(), syn::parse_str(code).unwrap());
        let group_token = Default::default();
        let mut fragment = Expr::Group(syn::ExprGroup {
            attrs,
            group_token,
            expr,
        });
        let guards = Guards::new(Runtime::named("runtime"));
        guards.write(&mut Code::Constant(&mut fragment), Opened::default());
        fragment.to_token_stream().to_string().matches('(').count()
    };
    assert_eq!(
        ["a + b", "a as T", "a..b", "a.b"].map(delimiters),
        [1, 1, 1, 0]
    );
}
