//! Runs the passes on a string, for unit tests.

use crate::expand::guards::Runtime;
use crate::parse::functions::{self, Function, Surroundings, Visitor};
use crate::protocol::{FunctionKey, Instructions, Mutant, Piece, Point, Record, Region, Request};
use crate::rewrite::{rewrite, Build, Job, Rewritten};
use proc_macro2::TokenStream;

/// An item, and what the macro is told about it.
#[derive(Clone)]
pub struct Case {
    source: String,
    pub build: Build,
    pub request: Request,
    pub instructions: Instructions,
}

impl Case {
    /// Code that is not an item becomes the body of `fn f()`. All its functions are chosen.
    pub fn new(code: &str) -> Case {
        let source = match syn::parse_str::<syn::Item>(code) {
            Ok(syn::Item::Macro(syn::ItemMacro { ident: None, .. })) | Err(_) => {
                format!("fn f() {{ {code} }}")
            }
            Ok(_) => code.to_owned(),
        };
        let mut keys = Keys::default();
        functions::walk(
            &mut syn::parse_str(&source).unwrap(),
            Surroundings::default(),
            &mut keys,
        );
        let request = Request {
            file: "src/lib.rs".into(),
            chosen: keys.0.clone(),
            unevaluated: keys.0,
            ..Request::default()
        };
        let instructions = Instructions::default();
        Case {
            source,
            build: Build::Runner,
            request,
            instructions,
        }
    }

    /// With only these operators, which have spaces between.
    pub fn only(mut self, operators: &str) -> Case {
        self.instructions.operators.only = operators.split(' ').map(String::from).collect();
        self
    }

    pub fn plain(mut self) -> Case {
        self.build = Build::Plain;
        self.request.unevaluated.clear();
        self
    }

    pub fn rewritten(&self) -> Rewritten {
        let job = Job {
            build: self.build,
            request: &self.request,
            instructions: &self.instructions,
            runtime: Runtime::named("runtime"),
        };
        let rewritten = rewrite(&job, lex(&self.source));
        let code = rewritten.code.clone();
        assert!(syn::parse2::<syn::File>(code.clone()).is_ok(), "{code}");
        rewritten
    }

    pub fn mutants(&self) -> Vec<Mutant> {
        let mutant = |record| match record {
            Record::Mutant(mutant) => Some(mutant),
            _ => None,
        };
        self.rewritten()
            .records
            .into_iter()
            .filter_map(mutant)
            .collect()
    }

    /// Each edit, as `old → new`.
    pub fn edits(&self) -> Vec<String> {
        self.mutants()
            .iter()
            .map(|mutant| self.edit(mutant))
            .collect()
    }

    pub fn edit(&self, mutant: &Mutant) -> String {
        let pieces = mutant.pieces.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Code(code) => self.text(*code),
        });
        let edit = format!(
            "{} → {}",
            self.text(mutant.target),
            pieces.collect::<String>()
        );
        edit.trim_end().to_owned()
    }

    pub fn text(&self, region: Region) -> &str {
        let offset = |Point { line, column }| {
            let mut lines = self.source.split_inclusive('\n');
            let above: usize = lines.by_ref().take(line as usize - 1).map(str::len).sum();
            let before = lines.next().unwrap().chars().take(column as usize - 1);
            above + before.map(char::len_utf8).sum::<usize>()
        };
        &self.source[offset(region.start)..offset(region.end)]
    }
}

#[derive(Default)]
struct Keys(Vec<FunctionKey>);

impl Visitor for Keys {
    type Entered = ();

    fn enter(&mut self, function: &mut Function, _: &Surroundings) {
        self.0.push(function.key());
    }
}

fn lex(code: &str) -> TokenStream {
    code.parse().unwrap()
}

/// Checks the edits that these operators make to each piece of code.
#[track_caller]
pub fn assert_edits(operators: &str, rows: &[(&str, &[&str])]) {
    let differs = |(code, expected): &(&str, &[&str])| {
        let edits = Case::new(code).only(operators).edits();
        (edits != *expected).then(|| format!("\n{code}\n  gave {edits:?}\n   not {expected:?}"))
    };
    let differences: String = rows.iter().filter_map(differs).collect();
    assert!(differences.is_empty(), "{differences}");
}
