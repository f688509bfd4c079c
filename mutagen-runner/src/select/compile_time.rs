//! Finds, by their names, the `const fn`s and macros that something may evaluate at compile time.
//! The rest can hold guards. Where this misses one, rustc's error brings it to light.

use crate::index::SourceFile;
use crate::index::tokens::{self, is, is_block, position};
use crate::model::source::Location;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

#[derive(Default)]
pub struct Uses {
    definitions: Vec<Definition>,
    /// Calls that are made at compile time, whatever is mutated.
    roots: Vec<Call>,
}

/// A `const fn`, or a macro, whose name has its `!`.
struct Definition {
    file: String,
    line: u32,
    name: String,
    owner: Option<String>,
    /// Where a function has the word `const`.
    keyword: Option<Location>,
    calls: Vec<Call>,
}

#[derive(Clone)]
struct Call {
    name: String,
    owner: Owner,
}

#[derive(Clone)]
enum Owner {
    None,
    Type(String),
    Unknown,
}

/// When some code runs.
#[derive(Clone, Copy)]
enum Time {
    Compile,
    Run,
    /// Whenever the definition with this index does.
    With(usize),
}

impl Uses {
    /// Enough to tell about the definitions with these names: it reads the files that have one of
    /// the names, then those that name a caller which it has found, and so on.
    pub fn of<'a>(
        names: impl Iterator<Item = &'a String>,
        files: impl FnOnce() -> Vec<Rc<SourceFile>>,
    ) -> Uses {
        let mut names = HashSet::<_>::from_iter(names.map(|name| plain(name).to_owned()));
        let (mut uses, mut done) = (Uses::default(), 0);
        let mut files = if names.is_empty() {
            Vec::new()
        } else {
            files()
        };
        while std::mem::replace(&mut done, names.len()) < names.len() {
            let has_name =
                |file: &mut Rc<SourceFile>| tokens::names(file.text()).any(|it| names.contains(it));
            files
                .extract_if(.., has_name)
                .for_each(|file| uses.add(&file));
            let is_wanted = |call: &Call| names.contains(plain(&call.name));
            let callers = uses
                .definitions
                .iter()
                .filter(|it| it.calls.iter().any(is_wanted));
            let callers = Vec::from_iter(callers.map(|it| plain(&it.name).to_owned()));
            names.extend(callers);
        }
        uses
    }

    fn add(&mut self, file: &SourceFile) {
        let text = file.text();
        let mut prose = text.to_owned();
        if !file.name.ends_with(".md") {
            self.scan(file.tokens(), Time::Compile, &file.name, None);
            let lines = text.lines().map(str::trim_start);
            let comments =
                lines.filter_map(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
            prose = Vec::from_iter(comments).join("\n");
        }
        for example in prose.split("```").skip(1).step_by(2) {
            self.scan(SourceFile::of(example).tokens(), Time::Run, "", None);
        }
    }

    /// `is_chosen` is given a definition's file and line. A `const fn` in an example always stays one.
    pub fn evaluated(
        &self,
        is_chosen: impl Fn(&str, u32) -> bool,
        wanted_macros: &HashSet<&str>,
    ) -> Evaluated<'_> {
        let all = || self.definitions.iter().enumerate();
        let is_chosen = |it: &Definition| is_chosen(&it.file, it.line);
        let examples = all().filter(|(_, it)| it.file.is_empty() && it.keyword.is_some());
        let calls = self.roots.iter();
        let calls = calls.chain(examples.flat_map(|(_, it)| &it.calls));
        let called = all().filter(|(_, it)| calls.clone().any(|call| call.may_reach(it)));
        let found = self.spread(called.map(|it| it.0), |caller, it| caller.may_call(it));

        let mut evaluated = Evaluated::default();
        for definition in found.iter().map(|&it| &self.definitions[it]) {
            let place = (&*definition.file, definition.line);
            evaluated.functions.insert(place);
            evaluated.macros.extend(definition.name.strip_suffix('!'));
        }
        let may_have_guards = |it: &Definition| {
            it.keyword.is_none() && wanted_macros.contains(it.name.trim_end_matches('!'))
                || is_chosen(it)
        };
        let guarded = all().filter(|(at, it)| may_have_guards(it) && !found.contains(at));
        let callers = self.spread(guarded.map(|it| it.0), |it, caller| caller.may_call(it));
        let callers = callers.iter().map(|&it| &self.definitions[it]);
        evaluated.callers = callers
            .filter(|it| !is_chosen(it))
            .filter_map(|it| Some((it.file.clone(), it.keyword?)))
            .collect();
        evaluated
    }

    /// These definitions, and all that one of them leads to.
    fn spread(
        &self,
        first: impl Iterator<Item = usize>,
        leads_to: impl Fn(&Definition, &Definition) -> bool,
    ) -> BTreeSet<usize> {
        let mut waiting = Vec::from_iter(first);
        let mut found = BTreeSet::from_iter(waiting.iter().copied());
        while let Some(from) = waiting.pop() {
            for (at, definition) in self.definitions.iter().enumerate() {
                if leads_to(&self.definitions[from], definition) && found.insert(at) {
                    waiting.push(at);
                }
            }
        }
        found
    }

    /// A macro has no `keyword`.
    fn define(
        &mut self,
        name: &TokenTree,
        keyword: Option<&TokenTree>,
        file: &str,
        owner: Option<&str>,
    ) -> Time {
        let suffix = if keyword.is_none() { "!" } else { "" };
        self.definitions.push(Definition {
            file: file.to_owned(),
            line: name.span().start().line as u32,
            name: format!("{name}{suffix}"),
            owner: owner.map(String::from),
            keyword: keyword.map(|it| Location {
                start: position(it.span().start()),
                end: position(it.span().end()),
            }),
            calls: Vec::new(),
        });
        Time::With(self.definitions.len() - 1)
    }

    fn scan(&mut self, code: TokenStream, time: Time, file: &str, owner: Option<&str>) {
        let trees = Vec::from_iter(code);
        // The time of the next block, the type that it is for, and the time of the rest of the statement.
        let (mut next_block, mut next_owner, mut now) = (None, None, time);
        for (at, tree) in trees.iter().enumerate() {
            let before = |steps: usize, text| at >= steps && is(&trees[at - steps], text);
            match &trees[at..] {
                [TokenTree::Group(group), ..] => {
                    let (mut time, mut inner) = (now, None);
                    if is_block(tree) || before(3, "macro_rules") {
                        (time, inner) = (next_block.take().unwrap_or(now), next_owner.take());
                    }
                    let mut content = Vec::from_iter(group.stream());
                    if content
                        .first()
                        .is_some_and(|first| is(first, "|") || is(first, "move"))
                    {
                        time = Time::Run;
                    }
                    let semicolon = content.iter().position(|it| is(it, ";"));
                    if let Some(at) = semicolon
                        .filter(|_| group.delimiter() == Delimiter::Bracket && !before(1, "!"))
                    {
                        self.scan(
                            content.drain(at + 1..).collect(),
                            Time::Compile,
                            file,
                            owner,
                        );
                    }
                    let inner: Option<String> = inner;
                    self.scan(
                        content.into_iter().collect(),
                        time,
                        file,
                        inner.as_deref().or(owner),
                    );
                }
                [_, _, name, ..] if is(tree, "macro_rules") => {
                    next_block = Some(self.define(name, None, file, None))
                }
                [_, name, ..] if is(tree, "fn") && !matches!(name, TokenTree::Group(_)) => {
                    now = time;
                    let is_qualifier =
                        |it: &&TokenTree| matches!(it, TokenTree::Ident(_) | TokenTree::Literal(_));
                    let mut qualifiers = trees[..at].iter().rev().take_while(is_qualifier);
                    next_block = Some(match qualifiers.find(|it| is(it, "const")) {
                        None => Time::Run,
                        keyword => self.define(name, keyword, file, owner),
                    });
                }
                [_, next, ..] if is(tree, "const") && is_block(next) => {
                    next_block = Some(Time::Compile)
                }
                _ if is(tree, "enum") => next_block = Some(Time::Compile),
                _ if (is(tree, "const") || is(tree, "static"))
                    && !before(1, "'")
                    && !before(1, "*") =>
                {
                    now = Time::Compile
                }
                _ if is(tree, ";") => (next_block, next_owner, now) = (None, None, time),
                header if is(tree, "impl") && next_block.is_none() => {
                    next_owner =
                        implemented_type(header.split(is_block).next().unwrap_or_default());
                }
                [TokenTree::Ident(_), ..] if !before(1, "fn") => {
                    let Some(call) = Call::at(&trees, at, owner) else {
                        continue;
                    };
                    let is_assertion = ["const_", "static_"]
                        .iter()
                        .any(|it| call.name.starts_with(it));
                    if is_assertion && call.name.ends_with('!') {
                        now = Time::Compile;
                    }
                    match now {
                        Time::Compile => self.roots.push(call),
                        Time::With(definition) => self.definitions[definition].calls.push(call),
                        Time::Run => {}
                    }
                }
                _ => {}
            }
        }
    }
}

#[derive(Default)]
pub struct Evaluated<'a> {
    /// By file and line.
    pub functions: HashSet<(&'a str, u32)>,
    pub macros: HashSet<&'a str>,
    /// The `const` of each function that must give it up, as a guarded one that it calls does.
    pub callers: Vec<(String, Location)>,
}

impl Definition {
    fn may_call(&self, other: &Definition) -> bool {
        self.calls.iter().any(|call| call.may_reach(other))
    }
}

impl Call {
    fn at(trees: &[TokenTree], at: usize, own_type: Option<&str>) -> Option<Call> {
        let name = match &trees[at..] {
            [name, bang, TokenTree::Group(_), ..] if is(bang, "!") => format!("{name}!"),
            [name, TokenTree::Group(list), ..] if list.delimiter() == Delimiter::Parenthesis => {
                name.to_string()
            }
            [name, colon, _, angle, ..] if is(colon, ":") && is(angle, "<") => name.to_string(),
            _ => return None,
        };
        let owner = match &trees[..at] {
            [.., path, colon, other] if is(colon, ":") && is(other, ":") => {
                match path.to_string() {
                    path if path == "Self" => {
                        own_type.map_or(Owner::Unknown, |it| Owner::Type(it.into()))
                    }
                    path if path.starts_with(char::is_uppercase) => Owner::Type(path),
                    _ => Owner::Unknown,
                }
            }
            [.., dot] if is(dot, ".") => Owner::Unknown,
            _ => Owner::None,
        };
        Some(Call { name, owner })
    }

    fn may_reach(&self, definition: &Definition) -> bool {
        self.name == definition.name
            && match &self.owner {
                Owner::None => definition.owner.is_none(),
                Owner::Type(name) => definition.owner.as_ref() == Some(name),
                Owner::Unknown => true,
            }
    }
}

/// A name as it stands among the words of a text.
fn plain(name: &str) -> &str {
    name.trim_start_matches("r#").trim_end_matches('!')
}

/// The last name outside angle brackets, before any `where`.
fn implemented_type(header: &[TokenTree]) -> Option<String> {
    let (mut depth, mut name) = (0, None);
    for tree in header.iter().take_while(|tree| !is(tree, "where")) {
        depth += i32::from(is(tree, "<")) - i32::from(is(tree, ">"));
        if depth == 0 && matches!(tree, TokenTree::Ident(_)) {
            name = Some(tree.to_string());
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::Index;

    const DEFINITIONS: &str = "const fn one() { two() }
        pub const unsafe fn two() {}
        impl<T> A<T> where T: B { const fn new() { Self::get() }
            const fn get() {} }
        impl B { const fn new() {} }
        macro_rules! m { () => { two(); fn f() { one() } } }
    ";

    /// The lines of the definitions that this code has evaluated.
    fn evaluated(code: &str) -> Vec<u32> {
        let (index, directory) = Index::example(&[("a.rs", DEFINITIONS), ("b.rs", code)]);
        let files = || index.below(directory.path(), &["rs"], &[]);
        let uses = Uses::of(["two", "new", "get"].map(String::from).iter(), files);
        let found = uses
            .evaluated(|file, _| file == "a.rs", &HashSet::new())
            .functions;
        (1..=6)
            .filter(|line| found.contains(&("a.rs", *line)))
            .collect()
    }

    #[test]
    fn what_a_constant_calls_is_evaluated_and_so_is_what_that_calls() {
        for (code, lines) in [
            ("const N: u8 = one();", &[1, 2][..]),
            ("static S: A = A::new();", &[3, 4]),
            ("const N: u8 = <T>::new();", &[3, 4, 5]),
            ("struct S([u8; x.get::<T>()]);", &[4]),
            ("const N: u8 = m!();", &[2, 6]),
            (
                "const fn unchosen() { two() } const N: u8 = unchosen();",
                &[2],
            ),
            (
                "/// ```\n/// const fn example() { two() }\n/// ```\nfn f() {}",
                &[2],
            ),
            ("fn f() { one(); const N: u8 = two(); B::new() }", &[2]),
            ("fn f() { g(const { two() }, one()) }", &[2]),
            ("fn f() { [one(); two()] }", &[2]),
            ("fn f() { enum E { A = two() } one() }", &[2]),
            ("fn f() { const_assert!(two()); one() }", &[2]),
            (
                "/// ```\n/// # const N: u8 = two();\n/// one();\n/// ```\nfn f() {}",
                &[2],
            ),
        ] {
            assert_eq!(evaluated(code), lines, "{code}");
        }
    }

    #[test]
    fn only_the_callers_of_a_guarded_function_give_up_their_const() {
        let code = "const fn near() { two() }
            pub const extern \"C\" fn far() { near() }
            const fn other() { get() }";
        let (index, directory) = Index::example(&[("a.rs", DEFINITIONS), ("b.rs", code)]);
        let files = || index.below(directory.path(), &["rs"], &[]);
        let uses = Uses::of(["two".to_owned()].iter(), files);
        let found = uses.evaluated(|file, line| (file, line) == ("a.rs", 2), &HashSet::new());
        let places = found
            .callers
            .iter()
            .map(|(file, it)| (&**file, it.start.line, it.start.column));
        assert_eq!(
            BTreeSet::from_iter(places),
            [("a.rs", 1, 1), ("b.rs", 1, 1), ("b.rs", 2, 17)].into()
        );
    }

    #[test]
    fn a_call_at_run_time_or_to_a_namesake_is_not() {
        for code in [
            "fn f(s: &'static str, p: *const u8) { one(); m!(); vec![0; two()] }",
            "static S: Lazy = Lazy::new(|| one());",
            "const N: u8 = Other::new(get());",
            "trait T { fn one(); }",
        ] {
            assert_eq!(evaluated(code), [0; 0], "{code}");
        }
    }
}
