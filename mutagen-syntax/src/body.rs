//! Walks a function's body, telling each node its role. Operators see a node before anything in it is rewritten.

use crate::mark::last_name;
use crate::mutation::{Guard, Tier};
use crate::planter::{Found, Planter};
use crate::site::{Alternatives, Node, Role, Side};
use crate::tokens::{self, Digest};
use crate::{cfg, guards, noise, syntax};
use proc_macro2::TokenStream;
use quote::{quote, ToTokens};
use std::mem;
use syn::parse::ParseStream;
use syn::visit_mut::{self, VisitMut};
use syn::{Arm, Attribute, Block, Expr, Item, Lit, Local, Macro, Pat, Signature, Stmt, Token};

/// Every mutant of a hoisted constant copies all of it. One with more mutants than this is a table.
const MOST_HOISTED: usize = 24;

pub struct Walker<'e, 'a> {
    planter: Planter<'e, 'a>,
    setting: Setting,
    /// The role of what `return` gives, which in a closure is not the function's result.
    returned: Role,
    parent: Digest,
}

enum Setting {
    Runtime,
    /// In a constant expression that has to stay whole. Its mutants are gathered, for guards round all of it.
    Hoisting(Vec<Found>),
    /// No guard can run here, but one can in a closure that is made here.
    CompileTime,
    /// Nothing may be rewritten.
    LeftAlone,
}

impl<'e, 'a> Walker<'e, 'a> {
    pub fn new(planter: Planter<'e, 'a>) -> Self {
        let setting = if planter.is_left_alone() {
            Setting::LeftAlone
        } else {
            Setting::Runtime
        };
        Walker {
            planter,
            setting,
            returned: Role::Result,
            parent: Digest::EMPTY,
        }
    }

    pub fn function(mut self, signature: &Signature, body: &mut Block) {
        let role = if self.planter.facts.output().is_some() {
            Role::Result
        } else {
            Role::Statement(None)
        };
        let setting = if signature.constness.is_some() {
            Setting::CompileTime
        } else {
            Setting::Runtime
        };
        let planted = self.within(setting, |walker| {
            let planted = walker.plant(Node::Body(body), role, false, body);
            walker.block(body, role);
            planted
        });
        if let Some(items) = self.planter.finish() {
            let entry = signature
                .constness
                .is_none()
                .then(|| guards::entry(&planted.0));
            guards::prepend(body, quote!(#items #entry));
        }
    }

    pub fn constant(mut self, value: &mut Expr) {
        self.within(Setting::CompileTime, |walker| {
            walker.expr(value, Role::Value)
        });
        if let Some(items) = self.planter.finish() {
            *value = guards::after(items, value);
        }
    }

    /// Walks in another setting, and gives that setting back too.
    fn within<T>(&mut self, setting: Setting, walk: impl FnOnce(&mut Self) -> T) -> (T, Setting) {
        let setting = if matches!(self.setting, Setting::LeftAlone) {
            Setting::LeftAlone
        } else {
            setting
        };
        let outer = mem::replace(&mut self.setting, setting);
        (walk(self), mem::replace(&mut self.setting, outer))
    }

    fn plant(
        &mut self,
        node: Node,
        role: Role,
        has_attributes: bool,
        host: &impl ToTokens,
    ) -> Vec<guards::Planted> {
        let found = self.planter.find(node, role, has_attributes, self.parent);
        match &mut self.setting {
            Setting::Runtime => return self.planter.plant(found, host),
            Setting::Hoisting(gathered) => gathered.extend(found),
            Setting::CompileTime | Setting::LeftAlone => self.planter.list_unguarded(found),
        }
        Vec::new()
    }

    /// Walks what these attributes stand on, unless they make it test code.
    fn under(&mut self, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        if attributes.is_empty() {
            walk(self);
        } else if !cfg::is_test_only(attributes) {
            let conditions = self.planter.expansion.here.conditions.and(attributes);
            let outer = mem::replace(&mut self.planter.expansion.here.conditions, conditions);
            walk(self);
            self.planter.expansion.here.conditions = outer;
        }
    }

    fn with_parent(&mut self, parent: &impl ToTokens) -> Digest {
        mem::replace(&mut self.parent, Digest::EMPTY.code(parent))
    }

    fn block(&mut self, block: &mut Block, role: Role) {
        let last = block.stmts.len().saturating_sub(1);
        for (index, statement) in block.stmts.iter_mut().enumerate() {
            if let Stmt::Macro(call) = statement {
                if syntax::std_macro(&call.mac).is_some() && call.semi_token.is_some() {
                    let expr = syn::ExprMacro {
                        attrs: mem::take(&mut call.attrs),
                        mac: call.mac.clone(),
                    };
                    *statement = Stmt::Expr(Expr::Macro(expr), call.semi_token);
                }
            }
            match statement {
                Stmt::Expr(tail, None) if index == last => self.expr(tail, role.of_tail()),
                // It stands in for the block's value, so it cannot be deleted.
                Stmt::Expr(exit @ Expr::Return(_), _) if index == last && !role.is_unit() => {
                    self.expr(exit, Role::Value)
                }
                Stmt::Expr(expr, semicolon) => self.expr(expr, Role::Statement(*semicolon)),
                Stmt::Local(local) => {
                    self.under(&local.attrs.clone(), |walker| walker.local(local))
                }
                Stmt::Item(item) => self.visit_item_mut(item),
                Stmt::Macro(_) => {}
            }
        }
    }

    fn local(&mut self, local: &mut Local) {
        let Some(init) = &mut local.init else { return };
        let names = tokens::names_in(&local.pat);
        // A number that is only there to size a buffer.
        if names
            .iter()
            .any(|name| self.planter.facts.only_hints.contains(name))
        {
            return;
        }
        let outer = self.with_parent(&local.pat);
        self.scrutinee(&mut init.expr, &local.pat);
        init.diverge
            .iter_mut()
            .for_each(|(_, otherwise)| self.expr(otherwise, Role::Value));
        self.parent = outer;
    }

    /// A `ref` in a pattern may borrow a constant for ever, which a guard in that constant would prevent.
    fn scrutinee(&mut self, value: &mut Expr, patterns: &impl ToTokens) {
        if syntax::is_promotable(value) && tokens::names_in(patterns).contains("ref") {
            self.within(Setting::CompileTime, |walker| {
                walker.expr(value, Role::Value)
            });
        } else {
            self.expr(value, Role::Value);
        }
    }

    fn expr(&mut self, expr: &mut Expr, role: Role) {
        // A block's inner attributes must stay inside it.
        let is_outer = |attribute: &Attribute| matches!(attribute.style, syn::AttrStyle::Outer);
        let mut outer_attributes = Vec::new();
        if let Some(attributes) =
            syntax::attributes(expr).filter(|attributes| !attributes.is_empty())
        {
            (outer_attributes, *attributes) = mem::take(attributes).into_iter().partition(is_outer);
        }
        let has_attributes = !outer_attributes.is_empty();
        self.under(&outer_attributes, |walker| {
            walker.bare_expr(expr, role, has_attributes)
        });
        if let Some(attributes) = syntax::attributes(expr).filter(|_| has_attributes) {
            attributes.splice(..0, outer_attributes);
        }
    }

    fn bare_expr(&mut self, expr: &mut Expr, role: Role, has_attributes: bool) {
        let orders = self.planter.expansion.orders;
        match expr {
            Expr::Paren(inner) => return self.expr(&mut inner.expr, role.in_parentheses()),
            Expr::Group(_) => return guards::keep_grouping(expr),
            Expr::Unsafe(_) if !orders.mutate_unsafe => return,
            _ => {}
        }
        if noise::is_skipped_call(expr, orders) || noise::decides_only_noise(expr, orders) {
            if let Expr::MethodCall(call) = expr {
                self.expr(&mut call.receiver, Role::Receiver);
            }
            return;
        }
        let mut planted = self.plant(Node::Expr(expr), role, has_attributes, expr);
        let shape = guards::Shape::of(expr, role);
        let outer = self.parent;
        match (&self.setting, hoisting_tier(expr)) {
            (Setting::Runtime, Some(tier)) => planted.extend(self.hoist(expr, tier)),
            _ => self.children(expr, role),
        }
        self.parent = outer;
        guards::wrap(expr, &planted, shape);
    }

    /// Plants the mutants of the constant in `host` as edited copies of all of `host`.
    fn hoist(&mut self, host: &mut Expr, least_tier: Tier) -> Vec<guards::Planted> {
        let original = host.to_token_stream();
        let ((), gathered) = self.within(Setting::Hoisting(Vec::new()), |walker| match host {
            Expr::MethodCall(call) => walker.expr(&mut call.receiver, Role::Receiver),
            _ => walker.children(host, Role::Value),
        });
        if let Expr::MethodCall(call) = host {
            self.method_arguments(call);
        }
        let Setting::Hoisting(mut found) = gathered else {
            return Vec::new();
        };
        if found.len() > MOST_HOISTED {
            self.planter.list_unguarded(found);
            return Vec::new();
        }
        for Found { mutation, .. } in &mut found {
            mutation.guard = Guard::Replace;
            if mutation.tier < least_tier {
                mutation.tier = least_tier;
            }
        }
        self.planter.plant(found, &original)
    }

    fn children(&mut self, expr: &mut Expr, role: Role) {
        if matches!(
            expr,
            Expr::Binary(_) | Expr::Assign(_) | Expr::Call(_) | Expr::Index(_) | Expr::Range(_)
        ) {
            self.with_parent(expr);
        }
        match expr {
            Expr::Binary(binary)
                if matches!(role, Role::Condition | Role::LoopCondition)
                    && is_let_chain(binary) =>
            {
                self.expr(&mut binary.left, role);
                self.expr(&mut binary.right, role);
            }
            Expr::Binary(binary) => {
                self.expr(&mut binary.left, Role::Operand(binary.op, Side::Left));
                self.expr(&mut binary.right, Role::Operand(binary.op, Side::Right));
            }
            Expr::Assign(assignment) => {
                // Anything else on the left is a pattern.
                if syntax::is_place(&assignment.left) {
                    self.expr(&mut assignment.left, Role::Value);
                }
                self.expr(&mut assignment.right, Role::Value);
            }
            Expr::If(choice) => {
                let alternatives = Alternatives::of(choice);
                let role = if choice.else_branch.is_some() {
                    role
                } else {
                    Role::Statement(None)
                };
                self.expr(&mut choice.cond, Role::Condition);
                self.branch(&mut choice.then_branch, role, alternatives);
                match choice.else_branch.as_mut().map(|(_, other)| &mut **other) {
                    Some(Expr::Block(other)) => self.branch(&mut other.block, role, alternatives),
                    Some(other) => self.children(other, role),
                    None => {}
                }
            }
            Expr::Match(choice) => {
                let patterns = choice.arms.iter().map(|arm| &arm.pat);
                self.scrutinee(&mut choice.expr, &quote!(#(#patterns)*));
                let catch_all = choice
                    .arms
                    .iter()
                    .position(catches_all)
                    .map(|index| (index, choice.arms[index].clone()));
                for (index, arm) in choice.arms.iter_mut().enumerate() {
                    let later = catch_all
                        .as_ref()
                        .filter(|(at, _)| index < *at)
                        .map(|(_, arm)| arm);
                    self.under(&arm.attrs.clone(), |walker| walker.arm(arm, later, role));
                }
            }
            Expr::Let(test) => self.scrutinee(&mut test.expr, &test.pat),
            Expr::While(repeat) => {
                let leaves = |expr: &Expr| matches!(expr, Expr::Break(_) | Expr::Return(_));
                let has_other_exit = syntax::contains(&Expr::While(repeat.clone()), leaves);
                self.expr(
                    &mut repeat.cond,
                    if has_other_exit {
                        Role::Condition
                    } else {
                        Role::LoopCondition
                    },
                );
                self.loop_body(&mut repeat.body, guards::step());
            }
            Expr::ForLoop(repeat) => {
                self.expr(&mut repeat.expr, Role::Iterable);
                self.loop_body(&mut repeat.body, guards::step());
            }
            Expr::Loop(repeat) => self.loop_body(&mut repeat.body, guards::spin()),
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => self.block(block, role),
            Expr::Const(constant) => {
                _ = self.within(Setting::CompileTime, |walker| {
                    walker.block(&mut constant.block, Role::Value)
                })
            }
            Expr::Repeat(repeat) => self.expr(&mut repeat.expr, Role::Value),
            Expr::Return(exit) => exit
                .expr
                .iter_mut()
                .for_each(|value| self.expr(value, self.returned)),
            Expr::Closure(closure) => {
                if self.separately(|walker| walker.expr(&mut closure.body, Role::Value)) {
                    *closure.body = guards::after(guards::entry(&[]), &closure.body);
                }
            }
            Expr::Async(future) => {
                if self.separately(|walker| walker.block(&mut future.block, Role::Value)) {
                    guards::prepend(&mut future.block, guards::entry(&[]));
                }
            }
            Expr::Call(call) => {
                let role = if is_regex_constructor(call) {
                    Role::Regex
                } else {
                    Role::Value
                };
                self.expr(&mut call.func, Role::Value);
                call.args
                    .iter_mut()
                    .for_each(|argument| self.expr(argument, role));
            }
            Expr::MethodCall(call) => {
                self.expr(&mut call.receiver, Role::Receiver);
                self.method_arguments(call);
            }
            Expr::Array(syn::ExprArray { elems, .. }) if matches!(role, Role::Regex) => {
                elems
                    .iter_mut()
                    .for_each(|pattern| self.expr(pattern, role));
            }
            Expr::Macro(call) => self.macro_arguments(&mut call.mac),
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn method_arguments(&mut self, call: &mut syn::ExprMethodCall) {
        let syn::ExprMethodCall { method, args, .. } = call;
        if !args.is_empty() && !noise::takes_message(method) {
            self.with_parent(&quote!(#method #args));
            args.iter_mut()
                .for_each(|argument| self.expr(argument, Role::Value));
        }
    }

    fn branch(&mut self, block: &mut Block, role: Role, alternatives: Alternatives) {
        let planted = self.plant(Node::Branch(block, alternatives), role, false, block);
        self.block(block, role);
        guards::wrap_branch(block, &planted);
    }

    fn arm(&mut self, arm: &mut Arm, catch_all: Option<&Arm>, role: Role) {
        let planted = self.plant(Node::Arm(arm, catch_all), role, false, arm);
        let outer = self.with_parent(&arm.pat);
        if let Pat::Guard(guarded) = &mut arm.pat {
            self.expr(&mut guarded.guard, Role::Condition);
        }
        self.expr(
            &mut arm.body,
            if role.is_unit() {
                Role::UnitArm
            } else {
                role.of_tail()
            },
        );
        self.parent = outer;
        guards::wrap_arm(arm, &planted);
    }

    fn loop_body(&mut self, body: &mut Block, count: TokenStream) {
        self.block(body, Role::Statement(None));
        if matches!(self.setting, Setting::Runtime) {
            guards::prepend(body, count);
        }
    }

    /// Walks a closure or async block, and says whether it got guards. It must then enter the table itself, since
    /// capturing the function's flag would change its type.
    fn separately(&mut self, walk: impl FnOnce(&mut Self)) -> bool {
        let before = self.planter.guard_count();
        let returned = mem::replace(&mut self.returned, Role::Value);
        self.within(Setting::Runtime, walk);
        self.returned = returned;
        self.planter.guard_count() > before
    }

    fn macro_arguments(&mut self, call: &mut Macro) {
        let Some(name) = syntax::std_macro(call) else {
            return;
        };
        let before = self.planter.guard_count();
        self.with_parent(call);
        let walked = call.parse_body_with(|input: ParseStream| match name.as_str() {
            "matches" => self.matches_arguments(input),
            "vec" | "try" => self.plain_arguments(input, None),
            "write" | "writeln" => self.plain_arguments(input, Some(1)),
            _ => self.plain_arguments(input, Some(0)),
        });
        if let (Ok(tokens), true) = (walked, self.planter.guard_count() > before) {
            call.tokens = tokens;
        }
    }

    /// Expressions with `,` or `;` between. The one at `format` is a format string, and must stay a literal.
    fn plain_arguments(
        &mut self,
        input: ParseStream,
        format: Option<usize>,
    ) -> syn::Result<TokenStream> {
        let mut arguments = Vec::new();
        while !input.is_empty() {
            arguments.push((
                input.parse::<Expr>()?,
                input.parse::<Option<proc_macro2::Punct>>().ok().flatten(),
            ));
        }
        for (_, (argument, _)) in arguments
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| Some(*index) != format)
        {
            match argument {
                Expr::Assign(named) => self.expr(&mut named.right, Role::Value),
                _ => self.expr(argument, Role::Value),
            }
        }
        Ok(arguments
            .iter()
            .map(|(argument, separator)| quote!(#argument #separator))
            .collect())
    }

    fn matches_arguments(&mut self, input: ParseStream) -> syn::Result<TokenStream> {
        let (mut value, comma): (Expr, Token![,]) = (input.parse()?, input.parse()?);
        let mut pattern = TokenStream::new();
        while !input.is_empty() && !input.peek(Token![if]) {
            pattern.extend([input.parse::<proc_macro2::TokenTree>()?]);
        }
        let keyword: Option<Token![if]> = input.parse()?;
        let mut guard = keyword.map(|_| input.parse::<Expr>()).transpose()?;
        let rest: TokenStream = input.parse()?;
        self.expr(&mut value, Role::Value);
        guard
            .iter_mut()
            .for_each(|guard| self.expr(guard, Role::Condition));
        Ok(quote!(#value #comma #pattern #keyword #guard #rest))
    }
}

/// The walk through nodes whose children have no special role.
impl VisitMut for Walker<'_, '_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr, Role::Value);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        if field.colon_token.is_some() {
            self.with_parent(&field.member);
            self.under(&field.attrs, |walker| {
                walker.expr(&mut field.expr, Role::Value)
            });
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        self.planter.expansion.visit_item_mut(item);
    }

    // Expressions in these are part of a type, a pattern or an attribute, and not code that runs.
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
    fn visit_path_mut(&mut self, _: &mut syn::Path) {}
    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
}

/// If `expr` holds a constant that has to stay whole, the least tier of that constant's mutants.
fn hoisting_tier(expr: &Expr) -> Option<Tier> {
    let is_borrowed_by_method = |receiver: &Expr| match syntax::peel(receiver) {
        Expr::Lit(literal) => matches!(literal.lit, Lit::ByteStr(_)),
        Expr::Range(_) | Expr::Unary(_) | Expr::Binary(_) | Expr::Cast(_) | Expr::Reference(_) => {
            false
        }
        other => syntax::is_promotable(other),
    };
    match expr {
        _ if syntax::is_signed_or_cast_literal(expr) => Some(Tier::Safe),
        Expr::Reference(reference)
            if reference.mutability.is_none() && syntax::is_promotable(&reference.expr) =>
        {
            Some(Tier::Checked)
        }
        Expr::MethodCall(call) if is_borrowed_by_method(&call.receiver) => Some(Tier::Checked),
        _ => None,
    }
}

fn is_let_chain(binary: &syn::ExprBinary) -> bool {
    syntax::has_let(&binary.left) || syntax::has_let(&binary.right)
}

fn catches_all(arm: &Arm) -> bool {
    arm.attrs.is_empty()
        && match &arm.pat {
            Pat::Ident(name) => {
                name.subpat.is_none() && !name.ident.to_string().starts_with(char::is_uppercase)
            }
            pattern => matches!(pattern, Pat::Wild(_)),
        }
}

fn is_regex_constructor(call: &syn::ExprCall) -> bool {
    syntax::callee(call).is_some_and(|path| {
        last_name(path) == "new"
            && path
                .segments
                .iter()
                .any(|part| part.ident.to_string().starts_with("Regex"))
    })
}
