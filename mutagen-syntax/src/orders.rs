//! What the runner asks of the macro. Under plain `cargo test` there are no orders, and the defaults hold.

use crate::mark::{Choice, Mark};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;
use syn::parse::{Parse, ParseStream};
use syn::LitStr;

/// Names a file of lines, each a keyword and its values, with tabs between.
const ORDERS_VARIABLE: &str = "MUTAGEN_ORDERS";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Build {
    /// Nothing can be withdrawn, so only mutants that compile by construction are planted.
    #[default]
    Plain,
    /// The runner withdraws what rustc rejects.
    Runner,
}

#[derive(Default)]
pub struct Orders {
    pub build: Build,
    pub choice: Choice,
    pub mutate_unsafe: bool,
    pub skipped_calls: Vec<String>,
    pub swaps: Vec<(String, String)>,
    /// By the function's digest, so that an edit to a function voids what was found about it.
    pub rulings: HashMap<String, Rulings>,
}

/// What earlier attempts to compile a function have shown.
#[derive(Clone, Default)]
pub struct Rulings {
    /// Ids to list, but not to compile.
    pub withdrawn: HashSet<String>,
    /// Ids of comparisons whose operands cannot be borrowed.
    pub unwatched: HashSet<String>,
    /// It must stay exactly as written.
    pub is_left_alone: bool,
}

impl Orders {
    pub fn from_runner() -> Option<&'static Orders> {
        static ORDERS: OnceLock<Option<Orders>> = OnceLock::new();
        let read = |path| std::fs::read_to_string(path).expect("the runner's orders can be read");
        ORDERS
            .get_or_init(|| {
                std::env::var_os(ORDERS_VARIABLE).map(|path| Orders::parse(&read(path)))
            })
            .as_ref()
    }

    fn rulings_of(&mut self, function: &str) -> &mut Rulings {
        self.rulings.entry(function.to_owned()).or_default()
    }

    fn parse(text: &str) -> Orders {
        let mut orders = Orders {
            build: Build::Runner,
            ..Orders::default()
        };
        for line in text.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["only", name] => orders.choice.only.push(name.into()),
                ["except", name] => orders.choice.except.push(name.into()),
                ["also", name] => orders.choice.also.push(name.into()),
                ["unsafe"] => orders.mutate_unsafe = true,
                ["skip", call] => orders.skipped_calls.push(call.into()),
                ["swap", old, new] => orders.swaps.push((old.into(), new.into())),
                ["withdrawn", function, id] => {
                    _ = orders.rulings_of(function).withdrawn.insert(id.into())
                }
                ["unwatched", function, id] => {
                    _ = orders.rulings_of(function).unwatched.insert(id.into())
                }
                ["alone", function] => orders.rulings_of(function).is_left_alone = true,
                _ => panic!("the runner gave an unknown order: {line}"),
            }
        }
        orders
    }
}

/// The arguments of the runner's own attribute: `"FILE" "MODULE::MODULE" "LINE:NAME LINE:NAME" MARK`.
pub struct Overlay {
    pub file: String,
    /// The inline modules round the item.
    pub scope: Vec<String>,
    pub chosen: HashSet<String>,
    /// The user's mark on the same item, which a `cfg_attr` may hide from the macro.
    pub mark: Mark,
}

impl Parse for Overlay {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let text = || input.parse::<LitStr>().map(|literal| literal.value());
        Ok(Overlay {
            file: text()?,
            scope: text()?.split_terminator("::").map(String::from).collect(),
            chosen: text()?.split_whitespace().map(String::from).collect(),
            mark: input.parse()?,
        })
    }
}

/// The path to the runtime. Only rustc's command line knows what name a dependency was given.
pub fn runtime_path() -> TokenStream {
    static NAME: OnceLock<String> = OnceLock::new();
    let name = NAME.get_or_init(|| match Orders::from_runner() {
        Some(_) => "__mutagen".to_owned(),
        None => std::env::args_os()
            .find_map(|argument| extern_name(argument.to_str()?))
            .unwrap_or("mutagen".into()),
    });
    let name = Ident::new_raw(name, Span::mixed_site());
    quote!(::#name::__private)
}

fn extern_name(argument: &str) -> Option<String> {
    let (name, library) = argument.split_once('=')?;
    let is_runtime = Path::new(library)
        .file_name()?
        .to_str()?
        .starts_with("libmutagen-");
    (is_runtime && syn::parse_str::<Ident>(name).is_ok()).then(|| name.to_owned())
}
