//! Walks the marked item to find the functions and constants in it, and leaves test code alone.

use crate::body::Walker;
use crate::cfg::{self, Conditions};
use crate::facts::Facts;
use crate::listing::{self, Ids, Table};
use crate::mark::{self, last_name, Choice, Mark};
use crate::orders::{self, Build, Orders};
use crate::planter::Planter;
use crate::tokens::{Extent, Landmarks, Point};
use crate::{noise, scope};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::HashSet;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, Ident, ImplItem, Item, Safety, Signature, TraitItem};

/// One use of the attribute.
pub struct Expansion<'a> {
    pub orders: &'a Orders,
    pub ids: Ids,
    pub landmarks: Option<Landmarks>,
    pub here: Surroundings,
    file: String,
    /// Under the runner, the functions and constants to mutate, as `LINE:NAME`.
    chosen: Option<HashSet<String>>,
    /// Items to put after the marked one.
    siblings: TokenStream,
}

/// What an item inherits from those round it.
#[derive(Clone, Default)]
pub struct Surroundings {
    path: Vec<String>,
    /// `None` in code that is left alone.
    pub choice: Option<Choice>,
    pub conditions: Conditions,
}

impl<'a> Expansion<'a> {
    pub fn new(
        orders: &'a Orders,
        file: String,
        path: Vec<String>,
        chosen: Option<HashSet<String>>,
    ) -> Self {
        let here = Surroundings {
            path,
            ..Surroundings::default()
        };
        Expansion {
            orders,
            ids: Ids::default(),
            landmarks: None,
            here,
            file,
            chosen,
            siblings: TokenStream::new(),
        }
    }

    pub fn run(mut self, mark: Mark, tokens: TokenStream) -> TokenStream {
        let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else {
            return tokens;
        };
        self.landmarks = (self.orders.build == Build::Runner).then(|| Landmarks::among(tokens));
        self.here.choice = if let Mark::Mutate(choice) = mark {
            Some(choice)
        } else {
            None
        };
        self.visit_item_mut(&mut item);
        let siblings = self.siblings;
        quote!(#item #siblings)
    }

    /// Steps into an item. Put the result back in `here` to step out.
    fn enter(&mut self, name: String, attributes: &mut [Attribute]) -> Surroundings {
        let outer = self.here.clone();
        self.here.path.push(name);
        self.here.conditions = outer.conditions.and(attributes);
        match (mark::take(attributes), &mut self.here.choice) {
            (Some(Mark::Skip), choice) => *choice = None,
            (Some(Mark::Mutate(own)), Some(inherited)) if own != Choice::default() => {
                *inherited = own
            }
            _ => {}
        }
        if cfg::is_test_only(attributes) {
            self.here.choice = None;
        }
        outer
    }

    fn is_chosen(&self, name: &Ident) -> bool {
        let key = || format!("{}:{name}", Point::start_of(name.span()).line);
        self.here.choice.is_some()
            && self
                .chosen
                .as_ref()
                .is_none_or(|chosen| chosen.contains(&key()))
    }

    fn function(&mut self, attributes: &mut [Attribute], signature: &Signature, body: &mut Block) {
        let outer = self.enter(signature.ident.to_string(), attributes);
        let is_off_limits =
            matches!(signature.safety, Safety::Unsafe(_)) && !self.orders.mutate_unsafe;
        // Like a capacity, a size hint only makes things faster.
        if self.is_chosen(&signature.ident) && !is_off_limits && signature.ident != "size_hint" {
            let table = self.table(quote!(#signature #body));
            Walker::new(Planter::new(
                self,
                table,
                Facts::of(attributes, signature, body),
                Extent::of(body),
            ))
            .function(signature, body);
        } else {
            self.visit_block_mut(body);
        }
        self.here = outer;
    }

    fn constant(&mut self, attributes: &mut [Attribute], name: &Ident, value: &mut Expr) {
        let outer = self.enter(name.to_string(), attributes);
        if self.is_chosen(name) && !noise::is_table(value) {
            let table = self.table(quote!(#name #value));
            Walker::new(Planter::new(
                self,
                table,
                Facts::default(),
                Extent::of(value),
            ))
            .constant(value);
        } else {
            self.visit_expr_mut(value);
        }
        self.here = outer;
    }

    fn table(&self, code: TokenStream) -> Table {
        Table::new(self.file.clone(), self.here.path.join("::"), code)
    }

    /// Makes mutants known: to the runner at once, or else to the registry, through the items returned.
    pub fn list(&mut self, table: &Table) -> TokenStream {
        let runtime = orders::runtime_path();
        let mut registration = TokenStream::new();
        for (conditions, mutants) in table.by_conditions() {
            let (predicate, text) = (conditions.predicate(), table.describe(&mutants, &self.ids));
            if self.orders.build == Build::Plain {
                registration.extend(
                    quote!(#[cfg(#predicate)] #runtime::submit! { #runtime::Listing(#text) }),
                );
                continue;
            }
            listing::announce(&text);
            if !conditions.are_unconditional() {
                let ids = mutants
                    .iter()
                    .map(|mutant| mutant.id.as_str())
                    .collect::<Vec<_>>()
                    .join(" ");
                self.siblings
                    .extend(quote!(#[cfg(not(#predicate))] #runtime::absent!(#ids);));
            }
        }
        registration
    }
}

impl VisitMut for Expansion<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        let name = scope::segment(item).unwrap_or_default();
        let outer = match item {
            Item::Fn(item) => return self.function(&mut item.attrs, &item.sig, &mut item.block),
            Item::Const(item) => {
                return self.constant(&mut item.attrs, &item.ident, &mut item.expr)
            }
            Item::Static(item) => {
                return self.constant(&mut item.attrs, &item.ident, &mut item.expr)
            }
            Item::Mod(item) => self.enter(name, &mut item.attrs),
            Item::Trait(item) => self.enter(name, &mut item.attrs),
            Item::Impl(item) => self.enter(name, &mut item.attrs),
            _ => return,
        };
        if matches!(item, Item::Impl(item) if item.trait_.as_ref().is_some_and(|(name, _)| last_name(name) == "Debug"))
        {
            self.here.choice = None;
        }
        syn::visit_mut::visit_item_mut(self, item);
        self.here = outer;
    }

    fn visit_impl_item_mut(&mut self, item: &mut ImplItem) {
        match item {
            ImplItem::Fn(item) => self.function(&mut item.attrs, &item.sig, &mut item.block),
            ImplItem::Const(item) => self.constant(&mut item.attrs, &item.ident, &mut item.expr),
            _ => {}
        }
    }

    fn visit_trait_item_mut(&mut self, item: &mut TraitItem) {
        match item {
            TraitItem::Fn(syn::TraitItemFn {
                attrs,
                sig,
                default: Some(body),
                ..
            }) => self.function(attrs, sig, body),
            TraitItem::Const(syn::TraitItemConst {
                attrs,
                ident,
                default: Some((_, value)),
                ..
            }) => {
                self.constant(attrs, ident, value);
            }
            _ => {}
        }
    }
}
