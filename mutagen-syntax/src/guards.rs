//! The code that switches mutants on.
//!
//! With no mutant active the original must run as written: its operands once and in order, its own operator driving
//! inference, and its temporaries living as long as before.

use crate::edit::Edit;
use crate::mutation::Guard;
use crate::orders::runtime_path;
use crate::site::Role;
use crate::syntax::{self, peel};
use crate::tokens::{self, Extent};
use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned, ToTokens};
use syn::{Arm, Block, Expr, ExprBinary, Lifetime, Pat, Stmt};

/// A mutant that is compiled in.
pub struct Planted {
    index: Literal,
    bit: Literal,
    guard: Guard,
    host: Extent,
    /// Under the runner, the position that stands for this mutant in rustc's errors.
    landmark: Option<Span>,
    /// The span of generated code: hygienic, and free of the user's lints.
    glue: Span,
    copy: TokenStream,
}

/// How an edited copy takes the place of the original.
#[derive(Clone, Copy)]
pub enum Shape {
    /// `if active { copy } else { original }`, which drops the original's temporaries at once.
    Branches,
    /// As `Branches`, with the value of each dropped, so that their types may differ.
    Statements,
    /// `'label: { if active { break 'label copy } original }`, which leaves them their full life.
    EarlyExit,
}

impl Shape {
    pub fn of(expr: &Expr, role: Role) -> Shape {
        let is_simple = matches!(expr, Expr::Lit(_) | Expr::ForLoop(_))
            || syntax::is_signed_or_cast_literal(expr);
        match role {
            Role::Statement(Some(_)) => Shape::Statements,
            // A labelled block may not hold a bare `break`.
            _ if is_simple || role.is_unit() || may_jump(expr) => Shape::Branches,
            _ => Shape::EarlyExit,
        }
    }
}

/// Any macro may hold a jump. That is assumed only where the value cannot borrow from a temporary.
fn may_jump(expr: &Expr) -> bool {
    let is_opaque =
        |expr: &Expr| matches!(expr, Expr::Macro(call) if syntax::std_macro(&call.mac).is_none());
    let names = tokens::names_in(expr);
    names.contains("break")
        || names.contains("continue")
        || match expr {
            Expr::Binary(_) => syntax::contains(expr, is_opaque),
            Expr::Macro(call) => syntax::macro_arguments(&call.mac)
                .iter()
                .flatten()
                .any(|part| syntax::contains(part, is_opaque)),
            _ => false,
        }
}

impl Planted {
    pub fn new(index: usize, guard: Guard, host: Extent, landmark: Option<Span>) -> Self {
        let glue = Span::mixed_site().located_at(landmark.unwrap_or(host.first_span()));
        let (index, bit) = (
            Literal::usize_unsuffixed(index),
            Literal::u64_suffixed(1 << (index % 64)),
        );
        Planted {
            index,
            bit,
            guard,
            host,
            landmark,
            glue,
            copy: TokenStream::new(),
        }
    }

    pub fn copy_if_needed(&mut self, edit: &Edit, host: &TokenStream) {
        if !matches!(self.guard, Guard::Replace | Guard::Assign(_)) {
            return;
        }
        let (written, glue) = (edit.target.first_span(), self.glue);
        self.copy = match (&self.guard, self.landmark) {
            (Guard::Assign(_), _) => host.clone(),
            (_, Some(_)) => self.at_landmark(edit.apply(host.clone(), &|_| written)),
            // Lints pass over code that holds a macro's tokens. A format string must still see the user's variables.
            (_, None) => {
                let is_string = |tree: &TokenTree| tree.to_string().ends_with(['"', '#']);
                let mut copy = edit.apply(host.clone(), &|tree| {
                    if is_string(tree) {
                        written
                    } else {
                        glue
                    }
                });
                // Inside `macro_rules`, the first token alone decides whose an expression is.
                if let Ok(Expr::Binary(ExprBinary {
                    left, op, right, ..
                })) = syn::parse2(copy.clone())
                {
                    let left = operand(&left, glue);
                    copy = quote!(#left #op #right);
                }
                copy.into_iter().map(|tree| cloaked(tree, glue)).collect()
            }
        };
    }

    /// The same code, with names that mean the same, at this mutant's landmark.
    fn at_landmark(&self, code: TokenStream) -> TokenStream {
        tokens::respan(code, &|tree| tree.span().located_at(self.glue))
    }

    /// Code that an operator wrote as text, with names that mean what they do at the site.
    fn parse(&self, code: &str) -> TokenStream {
        let span = self.host.first_span().located_at(self.glue);
        tokens::respan(code.parse().expect("an operator writes tokens"), &|_| span)
    }

    /// Whether this mutant is active or being recorded. It needs no call, which matters in unoptimised tests.
    fn is_watched(&self) -> TokenStream {
        let bit = &self.bit;
        quote_spanned!(self.glue=> __mutagen & #bit != 0u64)
    }

    /// A call to one of the table's guards.
    fn ask(&self, method: &str, arguments: TokenStream) -> TokenStream {
        let (index, method, is_watched) = (
            &self.index,
            Ident::new(method, self.glue),
            self.is_watched(),
        );
        quote_spanned!(self.glue=> #is_watched &&  __MUTAGEN.#method(#index #arguments))
    }

    fn is_on(&self) -> TokenStream {
        self.ask("on", quote!())
    }

    /// Names for the operands. Their spans make a panic in the original operator point where it always did.
    fn operand_names(&self) -> (Ident, Ident) {
        (
            Ident::new("mutagen_left", self.host.first_span()),
            Ident::new("mutagen_right", self.host.last_span()),
        )
    }
}

fn cloaked(mut tree: TokenTree, glue: Span) -> TokenTree {
    match &tree {
        TokenTree::Punct(punct) if punct.as_char() != ':' => tree.set_span(glue),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
            tree.set_span(glue)
        }
        _ => {}
    }
    tree
}

pub fn table(ids: &str) -> TokenStream {
    let runtime = runtime_path();
    quote_spanned!(Span::mixed_site()=> static __MUTAGEN: #runtime::Function = #runtime::Function::new(#ids);)
}

pub fn are_in(code: &TokenStream) -> bool {
    tokens::names_in(code).contains("__MUTAGEN")
}

pub fn step() -> TokenStream {
    let runtime = runtime_path();
    quote_spanned!(Span::mixed_site()=> #runtime::step();)
}

pub fn spin() -> TokenStream {
    let runtime = runtime_path();
    quote_spanned!(Span::mixed_site()=> #runtime::spin();)
}

/// The first statements of a function or closure. After them, an idle guard only reads a local variable.
pub fn entry(planted: &[Planted]) -> TokenStream {
    let mutants = planted.iter().map(|mutant| {
        let is_on = mutant.is_on();
        match &mutant.guard {
            Guard::Return(value) => {
                let value = mutant.parse(value);
                quote_spanned!(mutant.glue=> if #is_on { return #value; })
            }
            Guard::Rebind {
                name: pattern,
                value,
            } => {
                let (name, value) = (&pattern.ident, mutant.parse(value));
                quote_spanned!(mutant.glue=> let #pattern = if #is_on { #value } else { #name };)
            }
            _ => unreachable!("a body's mutants act on entry"),
        }
    });
    quote_spanned!(Span::mixed_site()=> let __mutagen = __MUTAGEN.enter(); #(#mutants)*)
}

pub fn prepend(block: &mut Block, statements: TokenStream) {
    block
        .stmts
        .insert(0, Stmt::Item(syn::Item::Verbatim(statements)));
}

/// A block of these statements, whose value is `value`.
pub fn after(statements: TokenStream, value: &Expr) -> Expr {
    let value = operand(value, Span::mixed_site());
    Expr::Verbatim(quote_spanned!(Span::mixed_site()=> { #statements #value }))
}

/// rustc forgets the grouping of a `macro_rules` fragment that has passed through an attribute.
pub fn keep_grouping(fragment: &mut Expr) {
    if matches!(fragment, Expr::Group(group) if matches!(*group.expr, Expr::Binary(_) | Expr::Cast(_) | Expr::Range(_)))
    {
        *fragment = Expr::Verbatim(operand(fragment, Span::mixed_site()));
    }
}

/// In parentheses of the macro's, since the user's own would draw a warning in a new place.
fn operand(expr: &Expr, glue: Span) -> TokenStream {
    let inner = peel(expr);
    quote_spanned!(glue=> (#inner))
}

pub fn wrap_branch(block: &mut Block, planted: &[Planted]) {
    for mutant in planted {
        let (is_on, statements) = (mutant.is_on(), &block.stmts);
        let guarded = quote_spanned!(mutant.glue=> if !(#is_on) { #(#statements)* });
        block.stmts = vec![Stmt::Expr(Expr::Verbatim(guarded), None)];
    }
}

pub fn wrap_arm(arm: &mut Arm, planted: &[Planted]) {
    for mutant in planted {
        let (is_on, pattern) = (mutant.is_on(), &arm.pat);
        arm.pat = Pat::Verbatim(quote_spanned!(mutant.glue=> #pattern if !(#is_on)));
    }
}

/// Puts the guards of an expression round it, from the innermost out.
pub fn wrap(expr: &mut Expr, planted: &[Planted], shape: Shape) {
    let Some(first) = planted.first() else { return };
    let with = |is_kind: fn(&Guard) -> bool| {
        planted
            .iter()
            .filter(|mutant| is_kind(&mutant.guard))
            .collect::<Vec<_>>()
    };
    let mut code = match (
        &*expr,
        with(|guard| !matches!(guard, Guard::Replace | Guard::Skip | Guard::Force(_))).as_slice(),
    ) {
        (_, []) => operand(expr, first.glue),
        (Expr::Unary(unary), [mutant]) => unary_operator(unary, mutant),
        (Expr::Binary(binary), mutants @ [mutant, ..]) => match mutant.guard {
            Guard::Negate => negation(expr, mutant),
            Guard::Logic => logic(binary, mutant),
            Guard::Compare(_) => comparison(binary, mutants),
            Guard::Assign(new) => assignment(binary, new, mutant),
            _ => binary_operator(binary, mutants),
        },
        _ => unreachable!("only operators have their operands bound"),
    };
    for mutant in with(|guard| matches!(guard, Guard::Replace)) {
        code = replacement(code, mutant, shape);
    }
    for mutant in with(|guard| matches!(guard, Guard::Skip)) {
        let is_on = mutant.is_on();
        code = quote_spanned!(mutant.glue=> if !(#is_on) { #code; });
    }
    code = forced(code, &with(|guard| matches!(guard, Guard::Force(_))));

    // Under the runner, where lints are off, the user's span keeps the positions of panics in the code round this.
    let span = if first.landmark.is_some() {
        first.host.first_span()
    } else {
        first.glue
    };
    let code = Expr::Verbatim(code);
    *expr = if matches!(expr, Expr::ForLoop(_)) {
        let block = Block {
            brace_token: syn::token::Brace(first.glue),
            stmts: vec![Stmt::Expr(code, None)],
        };
        Expr::Block(syn::ExprBlock {
            attrs: Vec::new(),
            label: None,
            block,
        })
    } else {
        Expr::Paren(syn::ExprParen {
            attrs: Vec::new(),
            paren_token: syn::token::Paren(span),
            expr: code.into(),
        })
    };
}

fn replacement(original: TokenStream, mutant: &Planted, shape: Shape) -> TokenStream {
    let (is_on, copy) = (mutant.is_on(), &mutant.copy);
    match shape {
        Shape::Branches => {
            quote_spanned!(mutant.glue=> if !(#is_on) { #original } else { (#copy) })
        }
        Shape::Statements => {
            quote_spanned!(mutant.glue=> if !(#is_on) { #original; } else { (#copy); })
        }
        Shape::EarlyExit => {
            let label = Lifetime::new(&format!("'mutagen_{}", mutant.index), mutant.glue);
            quote_spanned!(mutant.glue=> #label: { if #is_on { break #label (#copy); } #original })
        }
    }
}

fn forced(condition: TokenStream, mutants: &[&Planted]) -> TokenStream {
    let Some(first) = mutants.first() else {
        return condition;
    };
    let index_forcing = |value: bool| {
        let mutant = mutants
            .iter()
            .find(|mutant| matches!(mutant.guard, Guard::Force(forced) if forced == value));
        mutant.map_or(quote_spanned!(first.glue=> !0), |mutant| {
            mutant.index.to_token_stream()
        })
    };
    let (if_true, if_false) = (index_forcing(true), index_forcing(false));
    let is_watched = first.is_watched();
    let watched = quote_spanned! {first.glue=>
        match (#condition) { __value => if #is_watched { __MUTAGEN.saw(#if_true, #if_false, __value) } else { __value } }
    };
    mutants.iter().fold(watched, |rest, mutant| {
        let value = Ident::new(
            if matches!(mutant.guard, Guard::Force(true)) {
                "true"
            } else {
                "false"
            },
            mutant.glue,
        );
        let is_on = mutant.ask("forces", quote!());
        quote_spanned!(mutant.glue=> if #is_on { #value } else { #rest })
    })
}

fn negation(original: &Expr, mutant: &Planted) -> TokenStream {
    let (index, is_watched) = (&mutant.index, mutant.is_watched());
    quote_spanned! {mutant.glue=>
        match (#original) { __value => if #is_watched { __MUTAGEN.negate(#index, __value) } else { __value } }
    }
}

/// Each side stays a condition or a branch, and so still drops its temporaries at once.
fn logic(binary: &ExprBinary, mutant: &Planted) -> TokenStream {
    let (left, right, is_on) = (
        operand(&binary.left, mutant.glue),
        operand(&binary.right, mutant.glue),
        mutant.is_on(),
    );
    let negation = matches!(binary.op, syn::BinOp::Or(_)).then(|| quote_spanned!(mutant.glue=> !));
    quote_spanned! {mutant.glue=>
        match #negation (#is_on) { __is_or => if (if #left { !__is_or } else { __is_or }) { #right } else { __is_or } }
    }
}

/// The runtime's name for an operator.
fn op(symbol: &str, span: Span) -> TokenStream {
    const NAMES: &str =
        "+ Add - Sub * Mul / Div % Rem & And | Or ^ Xor << Shl >> Shr < Lt <= Le > Gt >= Ge ! Not neg Neg";
    let name = NAMES
        .split(' ')
        .skip_while(|word| *word != symbol)
        .nth(1)
        .unwrap_or("Keep");
    let (runtime, name) = (runtime_path(), Ident::new(name, span));
    quote_spanned!(span=> #runtime::Op::#name)
}

/// `original`, unless the mutant's operator is to take these operands. rustc sees that operator only under the
/// runner, which can withdraw it. Otherwise it is computed at run time, for primitives.
fn swap(
    original: TokenStream,
    mutant: &Planted,
    (old, new): (&str, &str),
    operands: TokenStream,
    edited: TokenStream,
) -> TokenStream {
    let (runtime, old, new) = (runtime_path(), op(old, mutant.glue), op(new, mutant.glue));
    let (method, edited) = match mutant.landmark {
        Some(_) => ("swaps", mutant.at_landmark(edited)),
        None => (
            "swaps_primitives",
            quote_spanned!(mutant.glue=> #runtime::compute(#new, #operands)),
        ),
    };
    let is_on = mutant.ask(
        method,
        quote_spanned!(mutant.glue=> , #old, #new, #operands),
    );
    quote_spanned!(mutant.glue=> if !(#is_on) { #original } else { #edited })
}

fn new_operator(mutant: &Planted) -> (&'static str, TokenStream) {
    let (Guard::Operator(new) | Guard::Compare(new)) = mutant.guard else {
        unreachable!("it has no operator")
    };
    (new, mutant.parse(new))
}

fn binary_operator(
    ExprBinary {
        left, op, right, ..
    }: &ExprBinary,
    mutants: &[&Planted],
) -> TokenStream {
    let (glue, (a, b)) = (mutants[0].glue, mutants[0].operand_names());
    let variable = syntax::variable(right).filter(|_| mutants[0].landmark.is_none());
    let b = variable.unwrap_or(&b);
    let choice = mutants.iter().fold(quote!(#a #op #b), |original, mutant| {
        let (new, tokens) = new_operator(mutant);
        swap(
            original,
            mutant,
            (&syntax::symbol(op), new),
            quote_spanned!(glue=> &#a, &#b),
            quote!(#a #tokens #b),
        )
    });
    let (left, right) = (operand(left, glue), operand(right, glue));
    match variable {
        // Binding a `&mut` would move it, where the operator only borrows it again.
        Some(_) => quote_spanned!(glue=> match (#left,) { (#a,) => #choice }),
        None => quote_spanned!(glue=> match (#left, #right) { (#a, #b) => #choice }),
    }
}

fn unary_operator(
    syn::ExprUnary { op, expr, .. }: &syn::ExprUnary,
    mutant: &Planted,
) -> TokenStream {
    let (value, (_, a)) = (operand(expr, mutant.glue), mutant.operand_names());
    let old = if matches!(op, syn::UnOp::Not(_)) {
        "!"
    } else {
        "neg"
    };
    let choice = swap(
        quote!(#op #a),
        mutant,
        (old, ""),
        quote_spanned!(mutant.glue=> &#a, &#a),
        quote!(#a),
    );
    // The tuple moves a place, as the operator did.
    quote_spanned!(mutant.glue=> match (#value,) { (#a,) => #choice })
}

fn comparison(
    ExprBinary {
        left, op, right, ..
    }: &ExprBinary,
    mutants: &[&Planted],
) -> TokenStream {
    let (glue, (a, b)) = (mutants[0].glue, mutants[0].operand_names());
    let star = quote_spanned!(a.span()=> *);
    let choice = mutants
        .iter()
        .fold(quote!(#star #a #op #star #b), |original, mutant| {
            let (new, tokens) = new_operator(mutant);
            swap(
                original,
                mutant,
                (&syntax::symbol(op), new),
                quote!(#a, #b),
                quote!(#star #a #tokens #star #b),
            )
        });
    let (left, right) = (operand(left, glue), operand(right, glue));
    quote_spanned!(glue=> match (&#left, &#right) { (#a, #b) => #choice })
}

/// Without the runner. The place may be a packed field, which cannot be borrowed, and is evaluated only once.
fn assignment(original: &ExprBinary, new: &str, mutant: &Planted) -> TokenStream {
    let Ok(Expr::Binary(ExprBinary {
        left,
        op: old,
        right,
        ..
    })) = syn::parse2(mutant.copy.clone())
    else {
        return original.to_token_stream();
    };
    let (runtime, new, place, value) = (
        runtime_path(),
        op(new, mutant.glue),
        operand(&left, mutant.glue),
        operand(&right, mutant.glue),
    );
    let old: TokenStream = old
        .into_token_stream()
        .into_iter()
        .map(|tree| cloaked(tree, mutant.glue))
        .collect();
    let witness = quote_spanned! {mutant.glue=>
        , { let __type = #runtime::Witness::UNKNOWN; if false { __type.learn(&raw const #place) } __type }
    };
    let is_on = mutant.ask("assigns_primitive", witness);
    let assign = |value: &TokenStream| {
        quote_spanned! {mutant.glue=>
            if !__MUTAGEN.can_assign(&#value) {
                #place #old #value
            } else {
                // Sound: the user's own code assigns to this place.
                unsafe { #runtime::assign(#new, &#value, &raw mut #place) }
            }
        }
    };
    let edited = match syntax::variable(&right) {
        // Binding a `&mut` would move it, where the operator only borrows it again.
        Some(name) if !tokens::names_in(&left).contains(&name.to_string()) => assign(&value),
        _ => {
            let bound = assign(&quote_spanned!(mutant.glue=> __value));
            quote_spanned!(mutant.glue=> match #value { __value => #bound })
        }
    };
    quote_spanned!(mutant.glue=> if !(#is_on) { #original } else { #edited })
}
