//! What every guard is made of: the runtime's table for a function, and one mutant's place in it.

use crate::model::edit::Edit;
use crate::model::mutation::Guard;
use crate::model::shape::peel;
use crate::parse::functions::Definition;
use crate::tokens::{self, template, Extent};
use proc_macro2::{Delimiter, Ident, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprBinary};

const TABLE: &str = "__MUTAGEN";
/// How many flags the runtime has for one function's guards, after the first, which is for all.
const FLAGS: usize = 512;

/// The name under which a crate with exported macros passes the runtime on to its users.
pub const EXPORTED_RUNTIME: &str = "__mutagen_runtime";

/// How generated code names `mutagen-core`, and a function's table.
#[derive(Clone)]
pub struct Runtime {
    pub path: TokenStream,
    table: String,
    /// Guards cannot count on seeing the function's variables.
    pub is_detached: bool,
}

impl Runtime {
    pub fn named(name: &str) -> Self {
        let name = Ident::new_raw(name, Span::mixed_site());
        Runtime {
            path: quote!(::#name::__private),
            table: TABLE.to_owned(),
            is_detached: false,
        }
    }

    /// For edition 2015, which even generated tokens take on inside the user's macros.
    pub fn without_root(mut self) -> Self {
        self.path = self.path.into_iter().skip("::".len()).collect();
        self
    }

    /// For code in a macro's definition. Its table must not hide that of the caller's guards.
    pub fn in_macro(&self, definition: &Definition, digest: &str) -> Self {
        let mut runtime = self.clone();
        runtime.table = format!("{TABLE}_{}", digest.to_uppercase());
        if definition.is_exported {
            let root = template::fragment("crate", definition.name.span());
            let name = Ident::new(EXPORTED_RUNTIME, Span::mixed_site());
            runtime.path = quote!(#root::#name::__private);
        }
        runtime
    }

    /// Declares the table of a function that logs this key, and whose mutants have these ids.
    pub(super) fn table(&self, entry: &str, ids: &str) -> TokenStream {
        let (runtime, table) = (&self.path, Ident::new(&self.table, Span::mixed_site()));
        quote_spanned! {Span::mixed_site()=>
            static #table: #runtime::Function = #runtime::Function::new(#entry, #ids);
        }
    }

    /// Begins a function or closure. After this, an idle guard only reads a flag.
    pub(super) fn enter(&self) -> TokenStream {
        let table = Ident::new(&self.table, Span::mixed_site());
        quote_spanned!(Span::mixed_site()=> let mut __mutagen = #table.enter();)
    }

    /// Counts a turn of a loop. One with guards in it takes new flags.
    pub(super) fn turn(&self, repeat: &Expr, has_guards: bool) -> TokenStream {
        let (path, table) = (&self.path, Ident::new(&self.table, Span::mixed_site()));
        let counter = match repeat {
            Expr::Loop(_) => quote_spanned!(Span::mixed_site()=> spin),
            _ => quote_spanned!(Span::mixed_site()=> step),
        };
        match has_guards {
            true => quote_spanned!(Span::mixed_site()=> __mutagen = #table.#counter();),
            false => quote_spanned!(Span::mixed_site()=> #path::#counter();),
        }
    }
}

pub fn are_in(code: &TokenStream) -> bool {
    tokens::names_in(code).contains(TABLE)
}

/// A mutant that is compiled in.
pub struct Switch {
    pub(super) runtime: Runtime,
    pub(super) index: Literal,
    flag: Literal,
    pub(super) guard: Guard,
    pub(super) host: Extent,
    /// Under the runner, the position that stands for this mutant in rustc's errors.
    pub(super) landmark: Option<Span>,
    /// The span of generated code: hygienic, and free of the user's lints.
    pub(super) glue: Span,
    pub(super) copy: TokenStream,
}

impl Switch {
    /// `host` is the code that the guard goes round, before any guard is in it.
    pub fn new(
        runtime: &Runtime,
        index: usize,
        guard: Guard,
        edit: &Edit,
        host: &TokenStream,
        landmark: Option<Span>,
    ) -> Self {
        let extent = Extent::of(host);
        let mut switch = Switch {
            runtime: runtime.clone(),
            index: Literal::usize_unsuffixed(index),
            flag: Literal::usize_unsuffixed(1 + index % FLAGS),
            guard,
            glue: Span::mixed_site().located_at(landmark.unwrap_or(extent.first_span())),
            host: extent,
            landmark,
            copy: TokenStream::new(),
        };
        match switch.guard {
            Guard::Assign(_) => switch.copy = host.clone(),
            Guard::Replace | Guard::Attempt | Guard::Pattern => {
                switch.copy = switch.edited(edit, host.clone())
            }
            Guard::Return(ref value) => switch.copy = switch.parse(value),
            _ => {}
        }
        switch
    }

    fn edited(&self, edit: &Edit, host: TokenStream) -> TokenStream {
        let (written, glue) = (edit.target.first_span(), self.glue);
        if self.landmark.is_some() {
            return self.at_landmark(edit.apply(host, &|_| written));
        }
        // Lints pass over code that holds a macro's tokens. A format string must still see the
        // user's variables.
        let is_string = |tree: &TokenTree| tree.to_string().ends_with(['"', '#']);
        let mut copy = edit.apply(host, &|tree| if is_string(tree) { written } else { glue });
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

    pub(super) fn table(&self) -> Ident {
        Ident::new(&self.runtime.table, self.glue)
    }

    /// The same code, with names that mean the same, at this mutant's landmark.
    pub(super) fn at_landmark(&self, code: TokenStream) -> TokenStream {
        tokens::respan(code, &|tree| tree.span().located_at(self.glue))
    }

    /// Code that an operator wrote as text, with names that mean what they do at the site.
    pub(super) fn parse(&self, code: &str) -> TokenStream {
        let span = self.host.first_span().located_at(self.glue);
        tokens::respan(code.parse().expect("an operator writes tokens"), &|_| span)
    }

    /// Whether this mutant is neither active nor being recorded.
    pub(super) fn is_idle(&self) -> TokenStream {
        let flag = &self.flag;
        match self.runtime.is_detached.then(|| self.table()) {
            Some(table) => quote_spanned!(self.glue=> #table.enter().#flag),
            None => quote_spanned!(self.glue=> __mutagen.#flag),
        }
    }

    /// Whether the code is to run as written, by the word of one of the table's guards.
    pub(super) fn ask(&self, method: &str, arguments: TokenStream) -> TokenStream {
        let (index, method) = (&self.index, Ident::new(method, self.glue));
        let (is_idle, table) = (self.is_idle(), self.table());
        quote_spanned!(self.glue=> #is_idle || #table.#method(#index #arguments))
    }

    pub(super) fn is_off(&self) -> TokenStream {
        self.ask("keeps", quote!())
    }

    /// In the place of a mutant's index, no mutant.
    pub(super) fn none(&self) -> TokenStream {
        quote_spanned!(self.glue=> 0xffff_ffff)
    }

    /// Names for the operands. Their spans make a panic in the original operator point where it always did.
    pub(super) fn operand_names(&self) -> (Ident, Ident) {
        (
            Ident::new("mutagen_left", self.host.first_span()),
            Ident::new("mutagen_right", self.host.last_span()),
        )
    }
}

pub(super) fn cloaked(mut tree: TokenTree, glue: Span) -> TokenTree {
    match &tree {
        TokenTree::Punct(punct) if punct.as_char() != ':' => tree.set_span(glue),
        TokenTree::Group(group) if group.delimiter() == Delimiter::Parenthesis => {
            tree.set_span(glue)
        }
        _ => {}
    }
    tree
}

/// In parentheses of the macro's, since the user's own would draw a warning in a new place.
pub(super) fn operand(expr: &Expr, glue: Span) -> TokenStream {
    let inner = peel(expr);
    quote_spanned!(glue=> (#inner))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;
    use crate::tokens::start_of;

    #[test]
    fn only_operators_and_parentheses_are_cloaked() {
        let trees = Vec::from_iter("\nglue\na : + () []".parse::<TokenStream>().unwrap());
        let line = |tree: &TokenTree| start_of(cloaked(tree.clone(), trees[0].span()).span()).line;
        assert_eq!(Vec::from_iter(trees[1..].iter().map(line)), [3, 3, 2, 2, 3]);
    }

    #[test]
    fn the_mutants_past_the_last_flag_begin_again_at_the_first() {
        let case = Case::new(&"g(true);".repeat(FLAGS + 1)).only("boolean");
        let code = case.rewritten().code.to_string().replace(' ', "");
        assert_eq!(code.matches("__mutagen.1||").count(), 2);
    }

    #[test]
    fn code_has_guards_only_if_it_names_the_table() {
        assert!(are_in(&quote!({ __MUTAGEN })) && !are_in(&quote!({ a })));
    }
}
