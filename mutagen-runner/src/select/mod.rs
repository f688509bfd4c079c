//! Decides what to mutate, and writes that into an overlay of each file.

pub mod choice;
mod compile_time;
mod declared;
pub mod diff;
pub mod enabled;
mod functions;
mod generated;
mod limits;
mod outline;
pub mod overlay;
mod pieces;
pub mod probes;
mod requests;
pub mod rules;
mod sources;

use crate::model::error::{Result, fault};
use crate::model::piece::{Intent, Part, Piece, Reason};
use crate::wording::spelling::suggestion;
use cargo_metadata::{Package, PackageId};
use choice::{Choice, FileGlob};
use diff::Changes;
use outline::Outline;
use overlay::Overlay;
use pieces::Chooser;
use requests::Chosen;
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

const HOW_TO_CHOOSE: &str = "nothing is marked or chosen to mutate. Choose with one of:
  cargo mutagen --all
  cargo mutagen --function PATH, --module PATH or --file GLOB
  #[cfg_attr(test, mutagen::mutate)] on a function, impl, trait or inline module
  `all = true`, `functions`, `modules` or `files` under [package.metadata.mutagen]";

pub struct Task<'a> {
    pub root: &'a Path,
    pub wanted: &'a [PackageChoice<'a>],
    /// The members that a diff changes, and that are not selected.
    pub passed_over: &'a [PackageChoice<'a>],
    pub changes: Option<&'a Changes>,
    pub mutates_unsafe: bool,
    /// Flags such as `--lib` say which targets to build.
    pub names_targets: bool,
}

/// What is wanted of one package.
pub struct PackageChoice<'a> {
    pub package: &'a Package,
    /// With no link in it.
    pub directory: PathBuf,
    pub choices: Vec<Choice>,
    /// Those of the choices that are a mistake if they match nothing.
    pub demanded: Vec<Choice>,
    pub excluded: Vec<FileGlob>,
    /// Why it is not selected, if it is not.
    pub passed_over: Option<Reason>,
}

impl PackageChoice<'_> {
    fn excludes(&self, file: &str) -> bool {
        self.excluded.iter().any(|glob| glob.matches(file))
    }
}

#[derive(Default)]
pub struct Selection {
    /// By the file's path from the workspace root.
    pub overlays: BTreeMap<String, Overlay>,
    /// The package that each of those files is part of.
    pub owners: BTreeMap<String, PackageId>,
    /// Every file that was found to be part of a crate.
    pub outlined: HashSet<String>,
    /// Everything in some file was chosen.
    pub has_whole_file: bool,
    /// The file and line of every mark that was found.
    pub marks: HashSet<(String, u32)>,
    pub notices: Vec<String>,
    /// All the code that the run answers for.
    pub pieces: Vec<Piece>,
    /// A digest of all the packages' text.
    pub text: u64,
}

impl Selection {
    /// Gives up the guards that rest on what names alone tell. False if there are none.
    pub fn be_cautious(&mut self) -> bool {
        for piece in &mut self.pieces {
            if let Intent::Mutate(excuses) = &mut piece.intent
                && excuses.is_in_macro
            {
                excuses.rule = Some(Reason::Macro);
            }
        }
        let changed = self.overlays.values_mut().map(Overlay::be_cautious);
        changed.filter(|&has_changed| has_changed).count() > 0
    }
}

pub fn select(task: &Task) -> Result<Selection> {
    on_deep_stack(|| choose(task))
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let parser = std::thread::Builder::new()
            .stack_size(limits::STACK)
            .spawn_scoped(scope, work);
        let parser = parser.map_err(|cause| fault!("cannot start a thread: {cause}"))?;
        parser
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn outline_of(root: &Path, want: &PackageChoice) -> Result<Outline> {
    // A fault in a package that is not selected is not this run's to report.
    let may_fail = |file: &str| want.passed_over.is_some() || want.excludes(file);
    Outline::of(root, want.package, &may_fail)
}

fn choose(task: &Task) -> Result<Selection> {
    let Task { root, changes, .. } = *task;
    let (mut packages, mut selection) = (Vec::new(), Selection::default());
    for want in task.wanted.iter().chain(task.passed_over) {
        let Outline { files, outside } = outline_of(root, want)?;
        let names = outside.iter().filter_map(|path| path.file_name());
        let is_whole = want.choices.iter().any(|it| matches!(it, Choice::All));
        for name in names.filter(|_| want.passed_over.is_none()) {
            let name = name.to_string_lossy();
            let notice = format!("cannot see into {name}, which is outside the workspace");
            selection.notices.push(notice);
            selection
                .pieces
                .extend((is_whole && changes.is_none()).then(|| Piece {
                    part: Part::whole(&name),
                    changed_lines: None,
                    intent: Intent::LeaveOut(Reason::OutsideWorkspace),
                }));
        }
        packages.push((want, files));
    }
    let takes_all = check_choices(&packages[..task.wanted.len()], changes)?;
    let choosers = Vec::from_iter(packages.iter().map(|(want, files)| Chooser {
        task,
        want,
        choices: if takes_all {
            &[Choice::All]
        } else {
            &want.choices
        },
        files,
    }));

    let (mut text, mut chosen) = (DefaultHasher::new(), Vec::new());
    let mut taken = HashSet::new();
    for chooser in &choosers {
        let (mut items, is_selected) = (Vec::new(), chooser.want.passed_over.is_none());
        for (name, file) in chooser.files {
            if is_selected {
                (name, file.source.text()).hash(&mut text);
                selection.outlined.insert(name.clone());
                let marks = file.marks.iter().map(|&line| (name.clone(), line));
                selection.marks.extend(marks);
            }
            // Two packages may share a file.
            if taken.contains(name) || changes.is_some_and(|it| !it.touches(name, 1..=u32::MAX)) {
                continue;
            }
            let is_aside = chooser.why_aside(name, file.source.text()).is_some();
            if is_selected && chooser.covers(name) && !is_aside {
                selection.has_whole_file = true;
                let notice = describe_blind_spots(name, &file.blind_spots);
                selection.notices.extend(notice);
            }
            for (item, functions) in chooser.choose(name, &mut selection.pieces) {
                taken.insert(name);
                items.push((name, item, functions));
            }
        }
        chosen.push(Chosen {
            package: chooser.want.package,
            files: chooser.files,
            items,
        });
    }
    if let Some(changes) = changes {
        let is_stray = |name: &String| !choosers.iter().any(|it| it.files.contains_key(name));
        let strays = changes.files().filter(is_stray);
        let strays = strays.filter_map(|name| pieces::stray(&name, root, &choosers, changes));
        selection.pieces.extend(strays);
    }
    requests::write(root, &chosen, &mut selection);
    Ok(Selection {
        text: text.finish(),
        ..selection
    })
}

/// Refuses a choice that matches nothing. True if nothing is chosen, and so a diff takes all.
fn check_choices(
    packages: &[(&PackageChoice, BTreeMap<String, outline::File>)],
    changes: Option<&Changes>,
) -> Result<bool> {
    let wanted = || packages.iter().map(|(want, _)| want);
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

    for (kind, text) in wanted()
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
    let wants_marks_only = wanted()
        .flat_map(|want| &want.choices)
        .all(|choice| matches!(choice, Choice::Marked));
    if is_unchosen && wants_marks_only && changes.is_none() {
        return Err(fault!("{HOW_TO_CHOOSE}"));
    }
    Ok(is_unchosen && wants_marks_only)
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
