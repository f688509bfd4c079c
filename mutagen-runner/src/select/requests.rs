//! Turns the chosen functions into the attributes that have the macro mutate them.

use super::Selection;
use super::compile_time::{Evaluated, Uses};
use super::declared::Declared;
use super::functions::{Function, Kind};
use super::outline::{Anchor, File};
use super::overlay::Overlay;
use cargo_metadata::{Edition, Package};
use mutagen_syntax::protocol::Request;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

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

pub fn write(root: &Path, packages: &[Chosen], selection: &mut Selection) {
    let items = packages.iter().flat_map(|chosen| &chosen.items);
    let functions =
        items.flat_map(|(file, _, functions)| functions.iter().map(move |it| (*file, *it)));
    let assuming: HashSet<(&Path, u32)> = functions
        .filter(|(_, function)| function.kind != Kind::Ordinary)
        .map(|(file, function)| (Path::new(file), function.key.line))
        .collect();
    let uses = if assuming.is_empty() {
        Uses::default()
    } else {
        Uses::below(root)
    };
    let evaluated = uses.evaluated(|file, line| assuming.contains(&(file, line)));
    for chosen in packages.iter().filter(|chosen| !chosen.items.is_empty()) {
        chosen.write(&Declared::by(chosen.package, root), &evaluated, selection);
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
            self.overlay(name, selection)
                .add(at, item, request, self.package.edition);
            if functions
                .iter()
                .any(|it| matches!(it.definition, Some((_, true))))
            {
                let is_root = |other: &File| matches!(&other.module[..], [only] if only.text == file.module[0].text);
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
        overlay.or_insert_with(|| Overlay::new(self.files[file].source.clone()))
    }

    fn request(
        &self,
        file: &str,
        item: &Anchor,
        functions: &[&Function],
        declared: &Declared,
        evaluated: &Evaluated,
    ) -> Request {
        let source = &self.files[file].source;
        let mut code = String::new();
        for function in functions {
            let parents = function.path.iter().flat_map(|segment| &segment.names);
            code.extend(parents.flat_map(|name| [name, " "]));
            code += source.lines(function.lines.clone());
        }
        let is_unevaluated = |function: &&&Function| match (function.kind, &function.definition) {
            (Kind::ConstFn, _) => !evaluated
                .functions
                .contains(&(Path::new(file), function.key.line)),
            (Kind::MacroRule, Some((name, _))) => !evaluated.macros.contains(name.as_str()),
            _ => false,
        };
        let macros = functions
            .iter()
            .filter_map(|it| Some(it.definition.as_ref()?.0.as_str()));
        Request {
            file: file.to_owned(),
            scope: item.scope.clone(),
            chosen: functions.iter().map(|it| it.key.clone()).collect(),
            operators: item.operators.clone(),
            captures_whole_variables: self.package.edition < Edition::E2021,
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
        let mut pairs = other.module.iter().zip(&file.module);
        other.module.len() <= file.module.len() && pairs.all(|(a, b)| a.text == b.text)
    };
    let mut items = files.values().filter(is_above).flat_map(|it| &it.items);
    STANDARD_MACROS.split(' ').any(|standard| standard == name)
        || items.any(|other| other.defines == item.defines && !std::ptr::eq(other, item))
}
