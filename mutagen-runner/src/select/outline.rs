//! Follows a crate's modules from its root, and notes where in each file an attribute can go.

use super::functions::{self, Function, Skip};
use super::limits;
use crate::model::error::{Context, Error, Result, fault};
use crate::model::source::{Position, Source};
use cargo_metadata::{Package, Target};
use mutagen_syntax::cfg;
use mutagen_syntax::functions::{Marks, Segment};
use mutagen_syntax::protocol::OperatorChoice;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Item, ItemMod};

pub struct File {
    pub source: Source,
    pub module: Vec<Segment>,
    /// An index into the package's targets.
    pub target: usize,
    /// Each `mod` that leads to it, with the file that has that.
    pub declared_by: Vec<(String, String)>,
    /// A `cfg` stands over one of those.
    pub is_conditional: bool,
    pub items: Vec<Anchor>,
    pub marks: Vec<u32>,
    /// The line of each thing that cannot be seen into, and what it is.
    pub blind_spots: Vec<(u32, String)>,
}

/// An item that takes an attribute of its own.
pub struct Anchor {
    /// The end of the item before, so that the attribute moves no code on this item's lines.
    /// An item that does not parse takes none. Choosing it only has its crate built, for rustc to say what is wrong.
    pub at: Option<Position>,
    /// The inline modules round it.
    pub scope: Vec<String>,
    pub conditions: Vec<String>,
    /// From the user's own mark on it.
    pub operators: OperatorChoice,
    /// A `cfg` in its file stands over it, so that the attribute may never run.
    pub is_conditional: bool,
    pub functions: Vec<Function>,
    /// Those that the user has opted out.
    pub skipped: Vec<Function>,
    /// The name and the lines of code of each macro call that could not be read.
    pub unread: Vec<(String, Vec<u32>)>,
    /// The name of the macro that it defines.
    pub defines: Option<String>,
}

/// The files of one package.
#[derive(Default)]
pub struct Outline {
    /// By their path from the workspace root.
    pub files: BTreeMap<String, File>,
    /// Modules whose files are outside the workspace.
    pub outside: Vec<PathBuf>,
}

/// Where a module stands.
#[derive(Clone, Default)]
struct Place {
    target: usize,
    file: String,
    declared_by: Vec<(String, String)>,
    skip: Option<Skip>,
    is_file_conditional: bool,
    is_conditional: bool,
    module: Vec<Segment>,
    scope: Vec<String>,
    conditions: Vec<String>,
    /// Where its child modules' files are, and where their `#[path]`s begin.
    children: PathBuf,
    paths: PathBuf,
}

impl Place {
    fn enter(&mut self, attributes: &[Attribute]) {
        self.skip = self.skip.max(Skip::by(attributes));
        self.conditions.extend(cfg::outside_tests(attributes));
        self.is_conditional |= has_cfg(attributes);
    }
}

impl Outline {
    /// A file that cannot be read is passed over if it `may_fail`.
    pub fn of(root: &Path, package: &Package, may_fail: &dyn Fn(&str) -> bool) -> Result<Outline> {
        let targets = package.targets.iter().enumerate();
        let crate_root = |(target, it): (usize, &Target)| {
            let directory = it.src_path.as_std_path().with_file_name("");
            let place = Place {
                target,
                module: vec![Segment::module(&it.name.replace('-', "_"))],
                children: directory.clone(),
                paths: directory,
                ..Place::default()
            };
            (PathBuf::from(&it.src_path), place)
        };
        let products = targets.filter(|(_, it)| super::is_product(it));
        let (mut waiting, mut outline) = (
            VecDeque::from_iter(products.map(crate_root)),
            Outline::default(),
        );
        while let Some((path, place)) = waiting.pop_front() {
            let is_skipped = place.skip.is_some();
            let may_fail = |file: &str| is_skipped || may_fail(file);
            // Skipped modules come last, since another module may have the same file.
            for child in outline
                .add_file(root, &path, place, &may_fail)?
                .into_iter()
                .rev()
            {
                match child.1.skip {
                    Some(_) => waiting.push_back(child),
                    None => waiting.push_front(child),
                }
            }
        }
        Ok(outline)
    }

    /// Gives the modules that it declares. A missing file is compiled out, or else rustc will say so.
    fn add_file(
        &mut self,
        root: &Path,
        path: &Path,
        mut place: Place,
        may_fail: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<(PathBuf, Place)>> {
        let Ok(real) = crate::system::files::canonical(path) else {
            return Ok(Vec::new());
        };
        let Ok(key) = real
            .strip_prefix(root)
            .map(|key| key.to_string_lossy().replace('\\', "/"))
        else {
            self.outside.extend(place.skip.is_none().then_some(real));
            return Ok(Vec::new());
        };
        if self.files.contains_key(&key) {
            return Ok(Vec::new());
        }
        let is_excluded = may_fail(&key);
        let refuse = |cause: String| match is_excluded {
            true => Ok(Vec::new()),
            false => Err(fault!(
                "cannot mutate {key}: {cause}. List it under `exclude-files` to go on without it"
            )),
        };
        if fs::metadata(&real).cannot("read", &real)?.len() > limits::LARGEST_FILE {
            return refuse(format!(
                "it is larger than the limit of {} MiB",
                limits::LARGEST_FILE >> 20
            ));
        }
        let source = Source::new(fs::read_to_string(&real).cannot("read", &real)?);
        let code = without_preamble(source.text());
        let tokens = match code.parse::<TokenStream>() {
            Ok(tokens) => tokens,
            Err(error) => {
                let cause = format!(
                    "line {} has an unmatched delimiter or a bad token",
                    error.span().start().line
                );
                return refuse(cause).map_err(|refusal| Error::BrokenProject(refusal.to_string()));
            }
        };
        if let Err(cause) = limits::check_nesting(tokens.clone()) {
            return refuse(cause);
        }

        let mut reader = Reader {
            items: Vec::new(),
            marks: Vec::new(),
            blind_spots: Vec::new(),
            children: Vec::new(),
        };
        place.file = key.clone();
        match parse_file.parse2(tokens.clone()) {
            Ok((attributes, items)) => {
                if let Err(cause) = limits::check_expressions(&items) {
                    return refuse(cause);
                }
                place.enter(&attributes);
                reader.read(items, &place);
            }
            Err(_) => reader.unparsed(&tokens, &place),
        }
        let Reader {
            items,
            marks,
            blind_spots,
            children,
            ..
        } = reader;
        self.files.insert(
            key,
            File {
                source,
                module: place.module,
                target: place.target,
                declared_by: place.declared_by,
                is_conditional: place.is_file_conditional,
                items,
                marks,
                blind_spots,
            },
        );
        Ok(children)
    }
}

/// As rustc sees it: with no byte-order mark, and no `#!` line.
fn without_preamble(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let is_script = text
        .strip_prefix("#!")
        .is_some_and(|rest| !rest.trim_start().starts_with('['));
    if is_script {
        text.replacen("#!", "//", 1)
    } else {
        text.to_owned()
    }
}

/// An item that does not parse, as some of edition 2015 do not, costs only itself.
fn parse_file(input: ParseStream) -> syn::Result<(Vec<Attribute>, Vec<Item>)> {
    let (attributes, mut items) = (input.call(Attribute::parse_inner)?, Vec::new());
    while !input.is_empty() {
        let ahead = input.fork();
        if let Ok(item) = ahead.parse() {
            syn::parse::discouraged::Speculative::advance_to(input, &ahead);
            items.push(item);
            continue;
        }
        let ends_item = |tree: &TokenTree| match tree {
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
            other => other.to_string() == ";",
        };
        let mut trees = Vec::new();
        while !input.is_empty() && !trees.last().is_some_and(ends_item) {
            trees.push(input.parse()?);
        }
        items.push(Item::Verbatim(trees.into_iter().collect()));
    }
    Ok((attributes, items))
}

struct Reader {
    items: Vec<Anchor>,
    marks: Vec<u32>,
    blind_spots: Vec<(u32, String)>,
    children: Vec<(PathBuf, Place)>,
}

impl Reader {
    fn read(&mut self, items: Vec<Item>, place: &Place) {
        let mut previous_end = None;
        for item in items {
            let span = item.span();
            let at = previous_end.replace(span.end()).unwrap_or(span.start());
            let attributes = match &item {
                Item::Mod(module) if self.follows(module, place) => continue,
                Item::Macro(call) if self.wrapped_items(call, place) => continue,
                Item::Verbatim(code) => {
                    self.unparsed(code, place);
                    continue;
                }
                Item::Mod(ItemMod { attrs, .. })
                | Item::Macro(syn::ItemMacro { attrs, .. })
                | Item::Fn(syn::ItemFn { attrs, .. })
                | Item::Impl(syn::ItemImpl { attrs, .. })
                | Item::Trait(syn::ItemTrait { attrs, .. })
                | Item::Const(syn::ItemConst { attrs, .. })
                | Item::Static(syn::ItemStatic { attrs, .. }) => attrs.clone(),
                _ => continue,
            };
            self.anchor(item, &attributes, place, at);
        }
    }

    /// Sees into `cfg_if!` and the `cfg_NAME!` macros that only put a `cfg` on the items that they are given.
    fn wrapped_items(&mut self, item: &syn::ItemMacro, place: &Place) -> bool {
        if item.ident.is_some() {
            return false;
        }
        let call = &item.mac;
        let name = call
            .path
            .segments
            .last()
            .map(|last| last.ident.to_string())
            .unwrap_or_default();
        let mentions_tests = |tree: TokenTree| {
            tree.to_string()
                .split(|c: char| !c.is_alphanumeric())
                .any(|word| word == "test")
        };
        let trees = || call.tokens.clone().into_iter();
        let branch = |tree| match tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                Some(group.stream())
            }
            _ => None,
        };
        let bodies: Vec<TokenStream> = match name.as_str() {
            "cfg_if"
                if trees()
                    .filter(|tree| branch(tree.clone()).is_none())
                    .any(mentions_tests) =>
            {
                return false;
            }
            "cfg_if" => trees().filter_map(branch).collect(),
            _ if name.starts_with("cfg_") && !name.contains("test") => vec![call.tokens.clone()],
            _ => return false,
        };
        let Ok(files) = bodies
            .into_iter()
            .map(syn::parse2::<syn::File>)
            .collect::<syn::Result<Vec<_>>>()
        else {
            return false;
        };
        let mut place = place.clone();
        place.enter(&item.attrs);
        place.is_conditional = true;
        files
            .into_iter()
            .for_each(|file| self.read(file.items, &place));
        true
    }

    /// Goes into a module that takes no attribute of its own. False for any other.
    fn follows(&mut self, module: &ItemMod, outer: &Place) -> bool {
        let (paths, name) = (
            written_paths(&module.attrs),
            module.ident.unraw().to_string(),
        );
        let mut place = outer.clone();
        place.module.push(Segment::module(&name));
        place.enter(&module.attrs);
        match &module.content {
            Some((_, items)) if !items.iter().any(declares_file) => return false,
            // rustc refuses an attribute on a module that declares a file module.
            Some((_, items)) => {
                place.scope.push(module.ident.to_string());
                place.children = paths
                    .first()
                    .map_or(outer.children.join(name), |path| outer.paths.join(path));
                place.paths = place.children.clone();
                self.read(items.clone(), &place);
            }
            None => {
                let named = paths.iter().map(|path| (outer.paths.join(path), None));
                let beside = (
                    outer.children.join(format!("{name}.rs")),
                    Some(outer.children.join(&name)),
                );
                let is_always_named = module
                    .attrs
                    .iter()
                    .any(|attribute| attribute.path().is_ident("path"));
                let usual = [beside, (outer.children.join(&name).join("mod.rs"), None)]
                    .into_iter()
                    .filter(|_| !is_always_named);
                place.declared_by.push((place.file.clone(), name.clone()));
                // Under a `cfg_attr`, only one of several files is read.
                place.is_file_conditional |=
                    place.is_conditional || !paths.is_empty() && !is_always_named;
                place.is_conditional = false;
                for (file, children) in named.chain(usual) {
                    let paths = file.with_file_name("");
                    self.children.push((
                        file,
                        Place {
                            scope: Vec::new(),
                            children: children.unwrap_or(paths.clone()),
                            paths,
                            ..place.clone()
                        },
                    ));
                }
            }
        }
        true
    }

    fn anchor(
        &mut self,
        mut item: Item,
        attributes: &[Attribute],
        place: &Place,
        at: proc_macro2::LineColumn,
    ) {
        if place.skip == Some(Skip::Test) {
            return;
        }
        let mut contents = functions::within(&mut item, &place.module);
        if place.skip.is_some() {
            (contents.macros, contents.unread) = Default::default();
        }
        self.blind_spots.extend(
            contents
                .macros
                .into_iter()
                .map(|(line, name)| (line, format!("the code of `{name}!`"))),
        );
        let (skipped, functions) = by_skip(contents.functions, place.skip);
        self.items.push(Anchor {
            at: Some(Position {
                line: at.line as u32,
                column: at.column as u32 + 1,
            }),
            scope: place.scope.clone(),
            conditions: [place.conditions.clone(), cfg::outside_tests(attributes)].concat(),
            operators: Marks::of(attributes).operators,
            is_conditional: place.is_conditional
                || has_cfg(attributes)
                || !place.conditions.is_empty(),
            functions,
            skipped,
            unread: contents.unread,
            defines: match item {
                Item::Macro(item) => item.ident.map(|name| name.unraw().to_string()),
                _ => None,
            },
        });
        self.marks.extend(contents.marks);
    }

    fn unparsed(&mut self, code: &TokenStream, place: &Place) {
        let attributes = |input: ParseStream| {
            let attributes = input.call(Attribute::parse_outer)?;
            input.parse::<TokenStream>().map(|_| attributes)
        };
        let mut place = place.clone();
        place.enter(&attributes.parse2(code.clone()).unwrap_or_default());
        let (skipped, functions) = by_skip(functions::guess(code, &place.module), place.skip);
        self.items.push(Anchor {
            at: None,
            scope: Vec::new(),
            conditions: Vec::new(),
            operators: OperatorChoice::default(),
            functions,
            is_conditional: place.is_conditional,
            skipped,
            unread: Vec::new(),
            defines: None,
        });
    }
}

/// Those that are skipped, by their own attributes or by `outer`, and the rest.
fn by_skip(mut functions: Vec<Function>, outer: Option<Skip>) -> (Vec<Function>, Vec<Function>) {
    (functions.iter_mut()).for_each(|it| it.skip = it.skip.max(outer));
    functions.into_iter().partition(|it| it.skip.is_some())
}

fn has_cfg(attributes: &[Attribute]) -> bool {
    (cfg::flatten(attributes).iter()).any(|meta| meta.path().is_ident("cfg"))
}

fn declares_file(item: &Item) -> bool {
    match item {
        Item::Mod(module) => module
            .content
            .as_ref()
            .is_none_or(|(_, items)| items.iter().any(declares_file)),
        Item::Macro(call) => {
            call.ident.is_none()
                && call
                    .mac
                    .path
                    .segments
                    .iter()
                    .any(|part| part.ident.to_string().starts_with("cfg_"))
        }
        _ => false,
    }
}

/// What a module's `#[path]` may be, under any `cfg_attr`.
fn written_paths(attributes: &[Attribute]) -> Vec<String> {
    let path = |meta: &syn::Meta| match &meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit {
            lit: syn::Lit::Str(path),
            ..
        }) => Some(path.value()),
        _ => None,
    };
    let all = cfg::flatten(attributes);
    all.iter()
        .filter(|meta| meta.path().is_ident("path"))
        .filter_map(path)
        .collect()
}
