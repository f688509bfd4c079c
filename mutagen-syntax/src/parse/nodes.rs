//! Lists the nodes of a function in order, each with its role and with what can run there.

use crate::model::cfg::{self, Conditions};
use crate::model::mutation::{Series, Tier};
use crate::model::shape::{self, last_name};
use crate::model::site::{Node, Role, Side};
use crate::parse::macros::{Arguments, Guarding, Opened, Part};
use crate::tokens::{self, template, Digest};
use quote::{quote, ToTokens};
use std::cell::LazyCell;
use std::mem;
use std::rc::Rc;
use syn::visit::{self, Visit};
use syn::{Arm, Attribute, Block, Expr, ExprIf, ExprMethodCall, Lit, Local, Macro, Pat, Stmt};

/// A node, and where it stands.
pub struct Placed<'a> {
    pub node: Node<'a>,
    pub role: Role,
    /// The index of the node that it is in, which comes before it.
    pub parent: Option<usize>,
    pub setting: Setting,
    pub conditions: Conditions,
    pub context: Context<'a>,
    /// It is among the arguments of a macro that is not a standard one.
    pub is_in_foreign_macro: bool,
    pub series: Series,
}

/// What can run at a node.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Runtime,
    /// It is in code that has to stay whole. Its mutants are edited copies of the node at the index
    /// `host`, and are of this tier at least.
    Hoisted {
        host: usize,
        tier: Tier,
    },
    /// No guard can run here, but one can in a closure that is made here.
    CompileTime,
}

/// A digest of the code round a node. A bare `0` or `break` would otherwise be the twin of every
/// other. Few nodes need it, so it is lazy.
pub type Context<'a> = Rc<LazyCell<Digest, Box<dyn FnOnce() -> Digest + 'a>>>;

fn context<'a, T: ToTokens>(code: impl FnOnce() -> T + 'a) -> Context<'a> {
    Rc::new(LazyCell::new(Box::new(|| Digest::EMPTY.code(&code()))))
}

/// The node at this index, and then each one round it.
pub fn ancestry<'n, 'a>(
    nodes: &'n [Placed<'a>],
    index: usize,
) -> impl Iterator<Item = &'n Placed<'a>> {
    std::iter::successors(nodes.get(index), |inner| nodes.get(inner.parent?))
}

pub struct Lister<'a> {
    macros: &'a Opened,
    nodes: Vec<Placed<'a>>,
    parent: Option<usize>,
    setting: Setting,
    conditions: Conditions,
    context: Context<'a>,
    /// The role of what `return` gives, which in a closure is not the function's result.
    returned: Role,
    is_in_foreign_macro: bool,
    series: Series,
    /// No guard may go in these tokens, so the setting holds for all that is in them.
    is_sealed: bool,
}

impl<'a> Lister<'a> {
    pub fn new(
        macros: &'a Opened,
        setting: Setting,
        conditions: Conditions,
        series: Series,
    ) -> Self {
        Lister {
            macros,
            nodes: Vec::new(),
            parent: None,
            setting,
            conditions,
            context: context(|| quote!()),
            returned: Role::Result,
            is_in_foreign_macro: false,
            series,
            is_sealed: false,
        }
    }

    pub fn body(mut self, body: &'a Block, role: Role) -> Vec<Placed<'a>> {
        self.add(Node::Body(body), role, |lister| lister.block(body, role));
        self.nodes
    }

    /// A macro's rule does not know the function that it returns from.
    pub fn rule(mut self, body: &'a Block) -> Vec<Placed<'a>> {
        self.returned = Role::Value;
        self.add(Node::Body(body), Role::Value, |lister| {
            lister.statements(body, Role::Value, false)
        });
        self.nodes
    }

    pub fn value(mut self, value: &'a Expr) -> Vec<Placed<'a>> {
        self.expr(value, Role::Value);
        self.nodes
    }

    /// Lists a node, and then those in it.
    fn add(&mut self, node: Node<'a>, role: Role, children: impl FnOnce(&mut Self)) {
        let (parent, context) = (self.parent.replace(self.nodes.len()), self.context.clone());
        self.nodes.push(Placed {
            node,
            role,
            parent,
            setting: self.setting,
            conditions: self.conditions.clone(),
            context: context.clone(),
            is_in_foreign_macro: self.is_in_foreign_macro,
            series: self.series,
        });
        children(self);
        (self.parent, self.context) = (parent, context);
    }

    fn within(&mut self, setting: Setting, walk: impl FnOnce(&mut Self)) {
        let outer = self.setting;
        if !self.is_sealed {
            self.setting = setting;
        }
        walk(self);
        self.setting = outer;
    }

    /// Walks what these attributes stand on, unless they make it test code.
    fn under(&mut self, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        if !cfg::is_test_only(attributes) {
            let conditions = self.conditions.and(attributes);
            let outer = mem::replace(&mut self.conditions, conditions);
            walk(self);
            self.conditions = outer;
        }
    }

    fn block(&mut self, block: &'a Block, role: Role) {
        self.statements(block, role, true);
    }

    /// Those that a macro expands to are no scope: the code after them sees their variables.
    fn statements(&mut self, block: &'a Block, role: Role, is_a_scope: bool) {
        for (position, statement) in (1..).zip(&block.stmts) {
            let is_last = position == block.stmts.len();
            match statement {
                Stmt::Expr(tail, None) if is_last => self.expr(tail, role.of_tail()),
                // It stands in for the block's value, so it cannot be deleted.
                Stmt::Expr(exit @ Expr::Return(_), _) if is_last && !role.is_unit() => {
                    self.expr(exit, Role::Value)
                }
                Stmt::Expr(expr, semicolon) => self.expr(expr, Role::Statement(*semicolon)),
                Stmt::Local(local) => {
                    let rest = is_a_scope.then(|| &block.stmts[position - 1..]);
                    self.under(&local.attrs, |lister| {
                        lister.local(local, rest.unwrap_or(&[]))
                    })
                }
                Stmt::Item(_) | Stmt::Macro(_) => {}
            }
        }
    }

    fn local(&mut self, local: &'a Local, rest: &'a [Stmt]) {
        let Some(init) = &local.init else { return };
        self.add(Node::Local(local, rest), Role::Value, |lister| {
            lister.context = context(|| &local.pat);
            lister.scrutinee(&init.expr, &local.pat);
            if let Some((_, otherwise)) = &init.diverge {
                lister.expr(otherwise, Role::Value);
            }
        });
    }

    /// A `ref` in a pattern may borrow a constant for ever, which a guard in it would prevent.
    fn scrutinee(&mut self, value: &'a Expr, patterns: &impl ToTokens) {
        if shape::is_promotable(value) && tokens::names_in(patterns).contains("ref") {
            self.within(Setting::CompileTime, |lister| {
                lister.expr(value, Role::Value)
            });
        } else {
            self.expr(value, Role::Value);
        }
    }

    fn expr(&mut self, expr: &'a Expr, role: Role) {
        self.under(shape::outer_attributes(expr), |lister| match expr {
            Expr::Paren(inner) => lister.expr(&inner.expr, role.in_parentheses()),
            // A fragment of a `macro_rules` call, which was written somewhere else.
            Expr::Group(_) => {}
            _ => lister.add(Node::Expr(expr), role, |lister| lister.inside(expr, role)),
        });
    }

    fn inside(&mut self, expr: &'a Expr, role: Role) {
        let (Setting::Runtime, Some(tier)) = (self.setting, hoisting_tier(expr)) else {
            return self.children(expr, role);
        };
        let host = self.nodes.len() - 1;
        let hoisted = Setting::Hoisted { host, tier };
        if let Expr::MethodCall(call) = expr {
            self.within(hoisted, |lister| {
                lister.expr(&call.receiver, Role::Receiver)
            });
            self.method_arguments(call);
        } else {
            self.within(hoisted, |lister| lister.children(expr, Role::Value));
        }
    }

    fn children(&mut self, expr: &'a Expr, role: Role) {
        if matches!(
            expr,
            Expr::Binary(_) | Expr::Assign(_) | Expr::Call(_) | Expr::Index(_) | Expr::Range(_)
        ) {
            self.context = context(|| Node::Expr(expr));
        }
        let is_condition = matches!(role, Role::Condition | Role::LoopCondition);
        match expr {
            Expr::Binary(chain) if is_condition && shape::has_let(expr) => {
                self.expr(&chain.left, role);
                self.expr(&chain.right, role);
            }
            Expr::Binary(binary) => {
                self.expr(&binary.left, Role::Operand(binary.op, Side::Left));
                self.expr(&binary.right, Role::Operand(binary.op, Side::Right));
            }
            Expr::Assign(assignment) => {
                // Anything else on the left is a pattern.
                if shape::is_place(&assignment.left) {
                    self.expr(&assignment.left, Role::Value);
                }
                self.expr(&assignment.right, Role::Value);
            }
            Expr::If(choice) => self.branches(choice, role),
            Expr::Match(choice) => self.arms(choice, role),
            Expr::Let(test) => self.scrutinee(&test.expr, &test.pat),
            Expr::While(repeat) => {
                let leaves = |expr: &Expr| matches!(expr, Expr::Break(_) | Expr::Return(_));
                let role = match shape::contains(expr, leaves) {
                    true => Role::Condition,
                    false => Role::LoopCondition,
                };
                self.expr(&repeat.cond, role);
                self.block(&repeat.body, Role::Statement(None));
            }
            Expr::ForLoop(repeat) => {
                self.expr(&repeat.expr, Role::Iterable);
                self.block(&repeat.body, Role::Statement(None));
            }
            Expr::Loop(repeat) => self.block(&repeat.body, Role::Statement(None)),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block, role),
            Expr::Const(syn::ExprConst { block, .. }) => self
                .within(Setting::CompileTime, |lister| {
                    lister.block(block, Role::Value)
                }),
            Expr::Repeat(repeat) => self.expr(&repeat.expr, Role::Value),
            Expr::Return(exit) => self.each(exit.expr.as_deref(), self.returned),
            Expr::Closure(closure) => {
                let role = match self.tests_by(closure) {
                    true => Role::Predicate,
                    false => Role::Value,
                };
                self.later(|lister| lister.expr(&closure.body, role))
            }
            Expr::Async(future) => self.later(|lister| lister.block(&future.block, Role::Value)),
            Expr::Call(call) if is_regex_constructor(call) => self.each(&call.args, Role::Regex),
            Expr::MethodCall(call) => {
                self.expr(&call.receiver, Role::Receiver);
                self.method_arguments(call);
            }
            Expr::Array(set) if matches!(role, Role::Regex) => self.each(&set.elems, role),
            Expr::Macro(call) => self.macro_call(&call.mac, role),
            _ => visit::visit_expr(self, expr),
        }
    }

    fn each(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, role: Role) {
        exprs.into_iter().for_each(|expr| self.expr(expr, role));
    }

    fn method_arguments(&mut self, ExprMethodCall { method, args, .. }: &'a ExprMethodCall) {
        self.context = context(move || quote!(#method #args));
        self.each(args, Role::Value);
    }

    fn branches(&mut self, choice: &'a ExprIf, role: Role) {
        let role = match choice.else_branch {
            Some(_) => role,
            None => Role::Statement(None),
        };
        let branch = |lister: &mut Self, block: &'a Block| {
            lister.add(Node::Branch(block, choice), role, |lister| {
                lister.block(block, role)
            });
        };
        self.expr(&choice.cond, Role::Condition);
        branch(self, &choice.then_branch);
        match choice.else_branch.as_ref().map(|(_, other)| &**other) {
            Some(Expr::Block(other)) => branch(self, &other.block),
            // No guard can stand round the `if` of an `else if`.
            Some(other) => self.children(other, role),
            None => {}
        }
    }

    fn arms(&mut self, choice: &'a syn::ExprMatch, role: Role) {
        let patterns = choice.arms.iter().map(|arm| &arm.pat);
        self.scrutinee(&choice.expr, &quote!(#(#patterns)*));
        let catch_all = choice.arms.iter().position(catches_all);
        for (index, arm) in choice.arms.iter().enumerate() {
            if shape::variable(&arm.body).is_some_and(template::is_no_body) {
                continue;
            }
            let later = catch_all
                .filter(|&at| index < at)
                .map(|at| &choice.arms[at]);
            self.under(&arm.attrs, |lister| {
                lister.add(Node::Arm(arm, later), role, |lister| {
                    lister.context = context(|| &arm.pat);
                    lister.pattern(&arm.pat, later.is_some());
                    lister.handler(&arm.body, role);
                });
            });
        }
    }

    /// Only a pattern that something else stands behind can be made to match less.
    fn pattern(&mut self, pattern: &'a Pat, may_fail: bool) {
        let role = match pattern {
            Pat::Guard(guarded) if !shape::is_pure(&guarded.guard) => Role::BeforeGuard,
            _ => Role::Value,
        };
        for part in shape::testing_parts(pattern)
            .into_iter()
            .filter(|_| may_fail)
        {
            self.add(Node::Pattern(part), role, |_| {});
        }
        if let Pat::Guard(guarded) = pattern {
            self.expr(&guarded.guard, Role::Condition);
        }
    }

    /// The body of an arm, in a choice that has this role.
    fn handler(&mut self, body: &'a Expr, role: Role) {
        match role.is_unit() {
            true => self.expr(body, Role::UnitArm),
            false => self.expr(body, role.of_tail()),
        }
    }

    /// Whether the closure that is being listed is the test of a method such as `filter`.
    fn tests_by(&self, closure: &syn::ExprClosure) -> bool {
        const METHODS: &str = "filter any all find rfind position rposition take_while skip_while \
            retain partition is_some_and is_none_or is_ok_and";
        let caller = self
            .parent
            .and_then(|own| ancestry(&self.nodes, own).nth(1));
        // With a written type, its body has to stay a block.
        matches!(closure.output, syn::ReturnType::Default)
            && matches!(caller.map(|it| it.node), Some(Node::Expr(Expr::MethodCall(call)))
                if METHODS.split(' ').any(|name| call.method == name))
    }

    /// Walks a closure or an async block.
    fn later(&mut self, walk: impl FnOnce(&mut Self)) {
        let returned = mem::replace(&mut self.returned, Role::Value);
        self.within(Setting::Runtime, walk);
        self.returned = returned;
    }

    fn macro_call(&mut self, call: &'a Macro, role: Role) {
        let Some((guarding, arguments)) = self.macros.get(call) else {
            return;
        };
        self.context = context(move || call);
        let outer = (
            self.setting,
            self.is_sealed,
            self.is_in_foreign_macro,
            self.series,
        );
        self.is_in_foreign_macro |= matches!(guarding, Guarding::InPlace | Guarding::Copied);
        self.series = self.series.max(match guarding {
            Guarding::Standard => Series::First,
            Guarding::InPlace | Guarding::Copied => Series::Second,
            Guarding::Conditional => Series::Third,
        });
        if *guarding == Guarding::Copied {
            let (call, tier) = (self.nodes.len() - 1, Tier::Checked);
            self.is_sealed = true;
            self.setting = match self.setting {
                Setting::Runtime => Setting::Hoisted { host: call, tier },
                Setting::Hoisted { host, .. } => Setting::Hoisted { host, tier },
                Setting::CompileTime => Setting::CompileTime,
            };
        }
        self.arguments(arguments, role);
        (
            self.setting,
            self.is_sealed,
            self.is_in_foreign_macro,
            self.series,
        ) = outer;
    }

    fn arguments(&mut self, arguments: &'a Arguments, role: Role) {
        for part in &arguments.0 {
            match part {
                Part::Tokens(_) => {}
                Part::Expr(expr, role) => self.expr(expr, *role),
                Part::Handler(body) => self.handler(body, role),
                Part::Pattern(pattern) => self.pattern(pattern, true),
                Part::Statements(block) => self.statements(block, Role::Value, false),
                Part::Branch(block) => self.statements(block, role, false),
                Part::Under(cfg, inner) => self.under(cfg, |lister| lister.arguments(inner, role)),
                Part::Group(_, inner) => self.arguments(inner, role),
            }
        }
    }
}

/// The walk through nodes whose children have no special role.
impl<'a> Visit<'a> for Lister<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expr(expr, Role::Value);
    }

    fn visit_field_value(&mut self, field: &'a syn::FieldValue) {
        if field.colon_token.is_some() {
            self.context = context(|| &field.member);
            self.under(&field.attrs, |lister| lister.expr(&field.expr, Role::Value));
        }
    }

    // Expressions in these are not code that runs as part of this function.
    fn visit_item(&mut self, _: &syn::Item) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_path(&mut self, _: &syn::Path) {}
    fn visit_attribute(&mut self, _: &Attribute) {}
}

/// If `expr` holds code that has to stay whole, the least tier of that code's mutants.
fn hoisting_tier(expr: &Expr) -> Option<Tier> {
    let is_borrowed_by_method = |receiver: &Expr| match shape::peel(receiver) {
        Expr::Lit(literal) => matches!(literal.lit, Lit::ByteStr(_)),
        Expr::Range(_) | Expr::Unary(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Reference(_) => {
            false
        }
        other => shape::is_promotable(other),
    };
    match expr {
        _ if shape::is_signed_or_cast_literal(expr) => Some(Tier::Safe),
        _ if shape::may_regroup(expr) => Some(Tier::Checked),
        Expr::Reference(reference)
            if reference.mutability.is_none() && shape::is_promotable(&reference.expr) =>
        {
            Some(Tier::Checked)
        }
        Expr::MethodCall(call) if is_borrowed_by_method(&call.receiver) => Some(Tier::Checked),
        _ => None,
    }
}

fn catches_all(arm: &Arm) -> bool {
    arm.attrs.is_empty()
        && match &arm.pat {
            Pat::Ident(name) => {
                name.subpat.is_none()
                    && !template::is_fragment(&name.ident)
                    && !name.ident.to_string().starts_with(char::is_uppercase)
            }
            pattern => matches!(pattern, Pat::Wild(_)),
        }
}

fn is_regex_constructor(call: &syn::ExprCall) -> bool {
    shape::callee(call).is_some_and(|path| {
        last_name(path) == "new"
            && path
                .segments
                .iter()
                .any(|part| part.ident.to_string().starts_with("Regex"))
    })
}
