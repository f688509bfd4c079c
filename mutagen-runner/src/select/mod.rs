//! Decides what to mutate, and writes that into an overlay of each file.

pub mod choice;
mod compile_time;
mod declared;
pub mod diff;
mod functions;
mod limits;
mod outline;
pub mod overlay;
mod requests;
pub mod rules;
mod sources;

use crate::model::error::{Result, fault};
use crate::report::{Unexamined, What};
use crate::wording::spelling::suggestion;
use cargo_metadata::{Package, PackageId};
use choice::{Choice, FileGlob};
use diff::Changes;
use outline::Outline;
use overlay::Overlay;
use requests::Chosen;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const HOW_TO_CHOOSE: &str = "nothing is marked or chosen to mutate. Choose with one of:
  cargo mutagen --all
  cargo mutagen --function PATH, --module PATH or --file GLOB
  #[cfg_attr(test, mutagen::mutate)] on a function, impl, trait or inline module
  `all = true`, `functions`, `modules` or `files` under [package.metadata.mutagen]";

/// What is wanted of one package.
pub struct PackageChoice<'a> {
    pub package: &'a Package,
    pub choices: Vec<Choice>,
    /// Those of the choices that are a mistake if they match nothing.
    pub demanded: Vec<Choice>,
    pub excluded: Vec<FileGlob>,
}

#[derive(Default)]
pub struct Selection {
    /// By the file's path from the workspace root.
    pub overlays: BTreeMap<String, Overlay>,
    /// The package that each of those files is part of.
    pub owners: BTreeMap<String, PackageId>,
    /// Every file that was found to be part of a crate.
    pub outlined: HashSet<String>,
    /// The files of which everything was chosen.
    pub whole_files: BTreeSet<String>,
    /// The file and line of every mark that was found.
    pub marks: HashSet<(String, u32)>,
    pub notices: Vec<String>,
    /// The chosen lines of code that a diff changes.
    pub changed_lines: Unexamined,
    /// A digest of all the packages' text.
    pub text: u64,
}

impl Selection {
    /// Gives up the guards that rest on what names alone tell. False if there are none.
    pub fn be_cautious(&mut self) -> bool {
        let changed = self.overlays.values_mut().map(Overlay::be_cautious);
        changed.filter(|&has_changed| has_changed).count() > 0
    }
}

pub fn select(
    root: &Path,
    wanted: &[PackageChoice],
    changes: Option<&Changes>,
) -> Result<Selection> {
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new()
            .stack_size(limits::STACK)
            .spawn_scoped(scope, || choose(root, wanted, changes));
        let parser = parser.map_err(|cause| fault!("cannot start a thread: {cause}"))?;
        parser
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn choose(root: &Path, wanted: &[PackageChoice], changes: Option<&Changes>) -> Result<Selection> {
    let mut packages = Vec::new();
    let mut selection = Selection::default();
    for want in wanted {
        let is_excluded = |file: &str| want.excluded.iter().any(|glob| glob.matches(file));
        let mut outline = Outline::new(root, &is_excluded);
        for target in want
            .package
            .targets
            .iter()
            .filter(|target| is_product(target))
        {
            outline.add_crate(&target.name, target.src_path.as_std_path())?;
        }
        let outside = outline.outside.iter().filter_map(|path| path.file_name());
        selection.notices.extend(outside.map(|name| {
            format!(
                "cannot see into {}, which is outside the workspace",
                name.display()
            )
        }));
        packages.push((want, outline.files));
    }
    let files = || {
        packages
            .iter()
            .flat_map(|(want, files)| files.iter().map(move |(name, file)| (*want, name, file)))
    };
    let functions = || {
        files().flat_map(|(want, name, file)| {
            file.items
                .iter()
                .flat_map(|item| &item.functions)
                .map(move |function| (want, name, function))
        })
    };

    for (kind, text) in wanted
        .iter()
        .flat_map(|want| &want.demanded)
        .filter_map(Choice::named)
    {
        let holds = |(want, file, function): (&PackageChoice, &String, _)| {
            want.choices.iter().any(|choice| {
                choice.named() == Some((kind, text)) && choice.holds_for(function, file)
            })
        };
        if !functions().any(holds) {
            let names = functions().flat_map(|(_, file, function)| match kind {
                "file" => vec![file],
                "module" => function.module().iter().map(|it| &it.text).collect(),
                _ => vec![&function.key.name],
            });
            let hint = suggestion(
                text.rsplit("::").next().unwrap_or(text),
                names.map(String::as_str),
            );
            return Err(fault!(
                "no {kind} with code to mutate matches `{text}`{hint}"
            ));
        }
    }
    let is_unchosen = !functions().any(|(want, file, function)| {
        want.choices
            .iter()
            .any(|choice| choice.holds_for(function, file))
    });
    let wants_marks_only = wanted
        .iter()
        .flat_map(|want| &want.choices)
        .all(|choice| matches!(choice, Choice::Marked));
    if is_unchosen && wants_marks_only && changes.is_none() {
        return Err(fault!("{HOW_TO_CHOOSE}"));
    }

    let (mut text, mut chosen) = (DefaultHasher::new(), Vec::new());
    let mut taken = HashSet::new();
    for (want, files) in &packages {
        let choices = match is_unchosen && wants_marks_only {
            true => &[Choice::All],
            false => &want.choices[..],
        };
        let mut items = Vec::new();
        for (name, file) in files {
            (name, file.source.text()).hash(&mut text);
            selection.outlined.insert(name.clone());
            selection
                .marks
                .extend(file.marks.iter().map(|&line| (name.clone(), line)));
            // Two packages may share a file.
            if taken.contains(name) || want.excluded.iter().any(|glob| glob.matches(name)) {
                continue;
            }
            let is_changed = |lines| changes.is_none_or(|changes| changes.touches(name, lines));
            let is_whole = choices
                .iter()
                .any(|choice| choice.covers(&file.module, name));
            if is_whole && is_changed(1..=u32::MAX) {
                selection.whole_files.insert(name.clone());
                selection
                    .notices
                    .extend(describe_blind_spots(name, &file.blind_spots));
            }
            let is_chosen = |function: &&functions::Function| {
                choices
                    .iter()
                    .any(|choice| choice.holds_for(function, name))
                    && is_changed(function.lines.clone())
            };
            for item in &file.items {
                let functions = Vec::from_iter(item.functions.iter().filter(is_chosen));
                let unread = item.unread_lines.iter().filter(|_| is_whole);
                for &line in functions.iter().flat_map(|it| &it.code_lines).chain(unread) {
                    if changes.is_some() && is_changed(line..=line) {
                        selection.changed_lines.add(name, line, What::ChangedLine);
                    }
                }
                if !functions.is_empty() {
                    taken.insert(name);
                    items.push((name, item, functions));
                }
            }
        }
        chosen.push(Chosen {
            package: want.package,
            files,
            items,
        });
    }
    requests::write(root, &chosen, &mut selection);
    Ok(Selection {
        text: text.finish(),
        ..selection
    })
}

/// Whether a target is the package's own code, and not a test of it.
pub fn is_product(target: &cargo_metadata::Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}

/// One notice for a file, however many there are.
fn describe_blind_spots(file: &str, spots: &[(u32, String)]) -> Option<String> {
    let mut seen = HashSet::new();
    let distinct: Vec<_> = spots
        .iter()
        .filter(|(_, what)| seen.insert(what))
        .map(|(line, what)| format!("{what} (line {line})"))
        .collect();
    (!distinct.is_empty()).then(|| format!("{file}: cannot see into {}", distinct.join(", ")))
}
