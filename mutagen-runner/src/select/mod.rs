//! Decides what to mutate, and writes that into an overlay of each file.

pub mod choice;
mod compile_time;
mod declared;
pub mod diff;
pub mod enabled;
mod functions;
mod generated;
mod member;
mod outline;
pub mod overlay;
mod pieces;
pub mod probes;
mod requests;
pub mod rules;

use crate::config::Config;
use crate::index::{Index, on_deep_stack};
use crate::model::error::{Result, fault};
use crate::model::event::Notice;
use crate::model::piece::{Intent, Piece, Reason};
use crate::model::source::Location;
use crate::wording::spelling::suggestion;
use cargo_metadata::{Package, PackageId};
use choice::{Choice, FileGlob};
use member::Member;
use overlay::Overlay;
use pieces::Chooser;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

const HOW_TO_CHOOSE: &str = "nothing is marked or chosen to mutate. Choose with one of:
  cargo mutagen --all
  cargo mutagen --function PATH, --module PATH or --file GLOB
  #[cfg_attr(test, mutagen::mutate)] on a function, impl, trait or inline module
  `all = true`, `functions`, `modules` or `files` under [package.metadata.mutagen]";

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
    /// The files of the selected libraries and binaries. A diff leaves out packages that it does not change.
    pub outlined: HashSet<String>,
    /// Everything in some file was chosen.
    pub has_whole_file: bool,
    /// The file and line of every mark that was found.
    pub marks: HashSet<(String, u32)>,
    /// The files that are to get probes, until they have them.
    pub probed: BTreeMap<String, probes::Probed>,
    /// The word `const` of each function that is not chosen, and calls code with guards.
    pub const_callers: Vec<(String, Location)>,
    pub notices: Vec<Notice>,
    /// All the code that the run answers for.
    pub pieces: Vec<Piece>,
    /// A digest of the text of the outlined files.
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

pub fn select(config: &Config) -> Result<Selection> {
    on_deep_stack(|| {
        let index = Index::new(&config.workspace.root);
        let wants = config.wanted.iter().chain(&config.passed_over);
        let members = Vec::from_iter(wants.map(|want| Member::new(want, &index)));
        let selection = choose(config, &index, &members);
        // A file that could not be read may be why a choice matched nothing.
        members[..config.wanted.len()]
            .iter()
            .try_for_each(Member::check)?;
        let mut selection = selection?;
        if !selection.overlays.is_empty() {
            selection.probed = probes::modules(&index, config);
        }
        Ok(selection)
    })?
}

fn choose(config: &Config, index: &Index, members: &[Member]) -> Result<Selection> {
    let selected = &members[..config.wanted.len()];
    check_demands(selected)?;
    let takes_all = has_no_choice(selected);
    if takes_all && config.scope.changes().is_none() {
        return Err(fault!("{HOW_TO_CHOOSE}"));
    }
    let choosers = Vec::from_iter(needed(config, members).map(|member| Chooser {
        config,
        member,
        choices: if takes_all {
            &[Choice::All]
        } else {
            &member.want.choices
        },
    }));

    let (mut selection, mut taken) = (Selection::default(), HashSet::new());
    let chosen = choosers
        .iter()
        .map(|it| it.choose(&mut taken, &mut selection));
    let chosen = Vec::from_iter(chosen);
    if let Some(changes) = config.scope.changes() {
        let is_stray = |name: &String| !choosers.iter().any(|it| it.files().contains_key(name));
        let strays = changes
            .files()
            .filter(is_stray)
            .filter_map(|it| index.file(it)?.ok());
        let strays = strays.filter_map(|file| pieces::stray(&file, &choosers, changes));
        selection.pieces.extend(strays);
    }
    requests::write(index, config, &chosen, &mut selection);
    Ok(selection)
}

/// Under a diff, those that have a changed file. If a file is not where it is expected, any may.
fn needed<'a>(config: &Config, members: &'a [Member]) -> impl Iterator<Item = &'a Member<'a>> {
    let changed = Vec::from_iter(config.scope.changes().into_iter().flat_map(|it| it.files()));
    let is_placed = |file: &String| {
        let mut selected = members[..config.wanted.len()]
            .iter()
            .filter(|it| it.holds(file));
        !config.workspace.root.join(file).exists()
            || selected.any(|it| it.product().files.contains_key(file) || it.has_among_tests(file))
    };
    let needs_all = config.scope.changes().is_none() || !changed.iter().all(is_placed);
    let has_change = move |it: &Member| changed.iter().any(|file| it.holds(file));
    members.iter().filter(move |it| needs_all || has_change(it))
}

/// Refuses a choice that matches nothing.
fn check_demands(members: &[Member]) -> Result<()> {
    let demanded = members.iter().flat_map(|it| &it.want.demanded);
    for (kind, text) in demanded.filter_map(Choice::named) {
        let matches = |member: &Member| {
            let mut choices = member.want.choices.iter();
            choices
                .any(|it| it.named() == Some((kind, text)) && member.chosen_by(it).next().is_some())
        };
        if !members.iter().any(matches) {
            let functions = members.iter().flat_map(|it| it.chosen_by(&Choice::All));
            let names = functions.flat_map(|(file, function)| match kind {
                "file" => vec![file],
                "module" => function.module().iter().map(|it| &it.text).collect(),
                _ => vec![&function.key.name],
            });
            let last = text.rsplit("::").next().unwrap_or(text);
            let hint = suggestion(last, names.map(String::as_str));
            return Err(fault!(
                "no {kind} with code to mutate matches `{text}`{hint}"
            ));
        }
    }
    Ok(())
}

fn has_no_choice(members: &[Member]) -> bool {
    let mut choices = members.iter().flat_map(|it| &it.want.choices);
    choices.all(|choice| matches!(choice, Choice::Marked))
        && members
            .iter()
            .all(|it| it.chosen_by(&Choice::Marked).next().is_none())
}

/// Whether a target is the package's own code, and not a test of it.
pub fn is_product(target: &cargo_metadata::Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}
