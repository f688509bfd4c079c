//! A package's files, and where in each an attribute can go. A file is parsed only if it is asked about.

use super::functions::{self, Function, Skip};
use crate::index::modules::{Module, branches};
use crate::index::tokens::position;
use crate::index::{SourceFile, parse_items};
use crate::model::source::Position;
use mutagen_syntax::cfg;
use mutagen_syntax::functions::{Marks, Segment};
use mutagen_syntax::protocol::OperatorChoice;
use proc_macro2::TokenStream;
use std::cell::OnceCell;
use std::rc::Rc;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Item, ItemMod};

pub struct File {
    pub content: Rc<SourceFile>,
    /// An index into the package's targets.
    pub target: usize,
    /// What the `mod`s that lead to it say.
    pub place: Place,
    outline: OnceCell<Outline>,
}

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Anchor>,
    pub marks: Vec<u32>,
    /// The line and name of each macro that may make functions.
    pub blind_spots: Vec<(u32, String)>,
}

/// An item that takes an attribute of its own.
pub struct Anchor {
    /// The end of the item before, so that the attribute moves no code on this item's lines.
    /// An item that does not parse takes none. Choosing it only has its crate built, for rustc to say what is wrong.
    pub at: Option<Position>,
    /// Its own attributes count too.
    pub place: Place,
    /// From the user's own mark on it.
    pub operators: OperatorChoice,
    pub functions: Vec<Function>,
    /// The name and the lines of code of each macro call that could not be read.
    pub unread: Vec<(String, Vec<u32>)>,
    /// The name of the macro that it defines.
    pub defines: Option<String>,
}

/// What stands over a file or an item.
#[derive(Clone, Default)]
pub struct Place {
    /// From the crate's name on.
    pub module: Vec<Segment>,
    /// The inline modules round it.
    pub scope: Vec<String>,
    pub skip: Option<Skip>,
    /// Those of its `cfg`s that mention tests, as they would be outside tests.
    pub conditions: Vec<String>,
    /// It may be compiled out. Of an item, this says nothing about its file.
    pub is_conditional: bool,
}

impl Place {
    fn under(&self, attributes: &[Attribute]) -> Place {
        let conditions = [self.conditions.clone(), cfg::outside_tests(attributes)].concat();
        let has_cfg = (cfg::flatten(attributes).iter()).any(|meta| meta.path().is_ident("cfg"));
        Place {
            skip: self.skip.max(Skip::by(attributes)),
            is_conditional: self.is_conditional || has_cfg || !conditions.is_empty(),
            conditions,
            ..self.clone()
        }
    }
}

impl File {
    pub fn new(module: Module, crate_name: &str, target: usize) -> File {
        let mut place = Place::default().under(&module.attributes());
        place
            .module
            .push(Segment::module(&crate_name.replace('-', "_")));
        place.module.extend(module.path().map(Segment::module));
        File {
            content: module.file,
            target,
            place,
            outline: OnceCell::new(),
        }
    }

    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let (mut outline, mut place) = (Outline::default(), self.place.clone());
            if place.skip != Some(Skip::Test) {
                let (attributes, items) = self.content.items();
                place.is_conditional = false;
                outline.read(items, &place.under(&attributes));
            }
            outline
        })
    }
}

impl Outline {
    fn read(&mut self, items: Vec<Item>, outer: &Place) {
        let mut previous_end = None;
        for mut item in items {
            let span = item.span();
            let at = position(previous_end.replace(span.end()).unwrap_or(span.start()));
            let Some(attributes) = attributes_of(&item) else {
                continue;
            };
            let mut place = outer.under(&attributes);
            let takes_none = declares_file(&item);
            let mut contents = match &mut item {
                // rustc refuses an attribute on a module that declares a file module.
                Item::Mod(ItemMod { ident, content, .. }) if takes_none => {
                    place.module.push(Segment::module(&ident.unraw()));
                    place.scope.push(ident.to_string());
                    self.read(content.take().unwrap_or_default().1, &place);
                    continue;
                }
                Item::Macro(call) if takes_none && self.read_wrapped(&call.mac, &place) => continue,
                Item::Verbatim(code) => functions::guess(code, &place.module),
                item => functions::within(item, &place.module),
            };
            self.marks.extend(contents.marks);
            (contents.functions.iter_mut()).for_each(|it| it.skip = it.skip.max(place.skip));
            if place.skip.is_some() {
                (contents.macros, contents.unread) = Default::default();
            }
            self.blind_spots.extend(contents.macros);
            self.items.push(Anchor {
                at: (!matches!(item, Item::Verbatim(_))).then_some(at),
                place,
                operators: Marks::of(&attributes).operators,
                functions: contents.functions,
                unread: contents.unread,
                defines: match item {
                    Item::Macro(item) => item.ident.map(|name| name.unraw().to_string()),
                    _ => None,
                },
            });
        }
    }

    /// Sees into `cfg_if!` and the `cfg_NAME!` macros that only put a `cfg` on the items that they are given.
    fn read_wrapped(&mut self, call: &syn::Macro, place: &Place) -> bool {
        let name = call.path.segments.last().map(|last| last.ident.to_string());
        let branches = branches(&name.unwrap_or_default(), call.tokens.clone()).into_iter();
        let branches = Vec::from_iter(branches.map(|(cfg, code)| (cfg, parse_items(code).1)));
        let is_item = |item: &Item| !matches!(item, Item::Verbatim(_));
        let has_items = !branches.is_empty() && branches.iter().flat_map(|it| &it.1).all(is_item);
        for (condition, items) in branches.into_iter().filter(|_| has_items) {
            self.read(items, &place.under(&[condition]));
        }
        has_items
    }
}

/// `None` for a kind of item that holds no code.
fn attributes_of(item: &Item) -> Option<Vec<Attribute>> {
    let leading = |input: ParseStream| {
        let attributes = input.call(Attribute::parse_outer)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    match item {
        Item::Mod(ItemMod { attrs, .. })
        | Item::Macro(syn::ItemMacro { attrs, .. })
        | Item::Fn(syn::ItemFn { attrs, .. })
        | Item::Impl(syn::ItemImpl { attrs, .. })
        | Item::Trait(syn::ItemTrait { attrs, .. })
        | Item::Const(syn::ItemConst { attrs, .. })
        | Item::Static(syn::ItemStatic { attrs, .. }) => Some(attrs.clone()),
        Item::Verbatim(code) => Some(leading.parse2(code.clone()).unwrap_or_default()),
        _ => None,
    }
}

fn declares_file(item: &Item) -> bool {
    match item {
        Item::Mod(module) => {
            (module.content.as_ref()).is_none_or(|(_, items)| items.iter().any(declares_file))
        }
        Item::Macro(call) => {
            let mut path = call.mac.path.segments.iter();
            call.ident.is_none() && path.any(|part| part.ident.to_string().starts_with("cfg_"))
        }
        _ => false,
    }
}
