//! Turns the chosen functions into the attributes that have the macro mutate them.

use super::Selection;
use super::compile_time::{Evaluated, Uses};
use super::declared::Declared;
use super::functions::{Function, Kind};
use super::outline::{Anchor, File};
use super::overlay::Overlay;
use crate::config::Config;
use crate::config::workspace::directory;
use crate::index::{Index, tokens};
use cargo_metadata::{Edition, Package};
use mutagen_syntax::protocol::Request;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// A macro that an attribute has passed through may not hide another, such as one of these.
const STANDARD_MACROS: &str = "assert assert_eq assert_ne cfg column concat dbg debug_assert \
    debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include line \
    matches panic print println stringify thread_local todo try unimplemented unreachable vec \
    write writeln";

/// What is to be mutated in one package.
pub struct Chosen<'a> {
    pub package: &'a Package,
    pub files: &'a BTreeMap<String, File>,
    /// Each item with its file, in order.
    pub items: Vec<(&'a String, &'a Anchor, Vec<&'a Function>)>,
}

pub fn write(index: &Index, config: &Config, packages: &[Chosen], selection: &mut Selection) {
    let items = packages.iter().flat_map(|chosen| &chosen.items);
    let functions =
        items.flat_map(|(file, _, functions)| functions.iter().map(move |it| (*file, *it)));
    let assuming = Vec::from_iter(functions.filter(|(_, it)| it.kind != Kind::Ordinary));
    let places = HashSet::<_>::from_iter(
        assuming
            .iter()
            .map(|(file, it)| (file.as_str(), it.key.line)),
    );
    let names = assuming
        .iter()
        .map(|(_, it)| it.definition.as_ref().map_or(&it.key.name, |it| &it.0));
    let uses = Uses::of(names, || {
        // What the run does not build evaluates nothing.
        let used = Vec::from_iter(config.used().into_iter().map(directory));
        let mut unused = Vec::from_iter(config.workspace.members().iter().map(directory));
        unused.retain(|other| !used.iter().any(|it| it.starts_with(other)));
        index.below(&config.workspace.root, &["rs", "md"], &unused)
    });
    let macros = assuming
        .iter()
        .filter_map(|(_, it)| Some(it.definition.as_ref()?.0.as_str()));
    let evaluated = uses.evaluated(
        |file, line| places.contains(&(file, line)),
        &macros.collect(),
    );
    selection.const_callers = evaluated.callers.clone();
    for chosen in packages.iter().filter(|chosen| !chosen.items.is_empty()) {
        let files = BTreeSet::from_iter(chosen.items.iter().map(|(file, ..)| *file));
        let texts = files
            .into_iter()
            .map(|file| chosen.files[file].content.text());
        let names = texts.flat_map(tokens::names).collect();
        let declared = Declared::by(chosen.package, &names, index, &config.workspace.root);
        chosen.write(&declared, &evaluated, selection);
    }
}

impl Chosen<'_> {
    fn write(&self, declared: &Declared, evaluated: &Evaluated, selection: &mut Selection) {
        for (name, item, functions) in &self.items {
            let file = &self.files[*name];
            let Some(at) = item.at else {
                // Its crate is still built, for rustc to say what is wrong.
                self.overlay(name, selection);
                continue;
            };
            let request = self.request(name, item, functions, declared, evaluated);
            self.overlay(name, selection).add(at, item, request);
            if functions
                .iter()
                .any(|it| matches!(it.definition, Some((_, true))))
            {
                let is_root = |other: &File| matches!(&other.place.module[..], [only] if only.text == file.place.module[0].text);
                for (root, _) in self.files.iter().filter(|(_, other)| is_root(other)) {
                    self.overlay(root, selection).exports_runtime = true;
                }
            }
        }
    }

    fn overlay<'s>(&self, file: &String, selection: &'s mut Selection) -> &'s mut Overlay {
        selection
            .owners
            .insert(file.clone(), self.package.id.clone());
        let overlay = selection.overlays.entry(file.clone());
        overlay.or_insert_with(|| Overlay::new(self.files[file].content.source.clone()))
    }

    fn request(
        &self,
        file: &str,
        item: &Anchor,
        functions: &[&Function],
        declared: &Declared,
        evaluated: &Evaluated,
    ) -> Request {
        let source = &self.files[file].content.source;
        let mut code = String::new();
        for function in functions {
            let parents = function.path.iter().flat_map(|segment| &segment.names);
            code.extend(parents.flat_map(|name| [name, " "]));
            code += source.lines(function.lines.clone());
        }
        let is_unevaluated = |function: &&&Function| match (function.kind, &function.definition) {
            (Kind::ConstFn, _) => !evaluated.functions.contains(&(file, function.key.line)),
            (Kind::MacroRule, Some((name, _))) => !evaluated.macros.contains(name.as_str()),
            _ => false,
        };
        let macros = functions
            .iter()
            .filter_map(|it| Some(it.definition.as_ref()?.0.as_str()));
        Request {
            file: file.to_owned(),
            scope: item.place.scope.clone(),
            chosen: functions.iter().map(|it| it.key.clone()).collect(),
            operators: item.operators.clone(),
            captures_whole_variables: self.package.edition < Edition::E2021,
            is_edition_2015: self.package.edition == Edition::E2015,
            unevaluated: functions
                .iter()
                .filter(is_unevaluated)
                .map(|it| it.key.clone())
                .collect(),
            declarations: declared.used_by(&code, source.text()),
            callers: declared.callers_of(&Vec::from_iter(macros)),
        }
    }
}

/// Whether the item defines a macro whose name the standard library, this file or one above it has.
pub fn may_hide_another(item: &Anchor, file: &File, files: &BTreeMap<String, File>) -> bool {
    let Some(name) = &item.defines else {
        return false;
    };
    let is_above = |other: &&File| {
        let (own, module) = (&file.place.module, &other.place.module);
        module.len() <= own.len() && module.iter().zip(own).all(|(a, b)| a.text == b.text)
    };
    let mut items = files
        .values()
        .filter(is_above)
        .flat_map(|it| &it.outline().items);
    STANDARD_MACROS.split(' ').any(|standard| standard == name)
        || items.any(|other| other.defines == item.defines && !std::ptr::eq(other, item))
}
