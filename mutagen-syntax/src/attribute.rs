//! What each macro of `mutagen-macros` does. Only this file looks at the process that it runs in.

use crate::expand::guards::{self, Runtime};
use crate::parse::functions::{self, Mark};
use crate::protocol::{decode, encode, Instructions, Record, Request};
use crate::protocol::{INSTRUCTIONS_VARIABLE, RECORD_PREFIX};
use crate::rewrite::{rewrite, Build, Job};
use crate::tokens::start_of;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};
use syn::LitStr;

pub use crate::tokens::Spans;

/// The name under which the runner gives every crate the runtime.
const RUNNERS_RUNTIME: &str = "__mutagen";

pub fn mutate(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mark = syn::parse2::<Mark>(arguments.clone());
    let added = match mark.and_then(|mark| functions::check_target(&item).map(|()| mark)) {
        Err(error) => error.into_compile_error(),
        Ok(Mark::Skip) => quote!(),
        // The runner's attribute turns every mark that it finds into `skip`.
        Ok(Mark::Mutate(_)) if instructions().is_some() => {
            let mark = Span::call_site();
            announce(&[Record::Unseen((mark.file(), start_of(mark).line))]);
            quote!()
        }
        Ok(Mark::Mutate(_)) => {
            let runtime = users_runtime().path;
            // Clippy runs no test, and guards would both add lints and hide the user's own.
            quote!(#[cfg_attr(all(test, not(clippy)), #runtime::instrument(#arguments))])
        }
    };
    quote!(#added #item)
}

/// What `#[mutate]` becomes in a test build.
pub fn instrument(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // An outer mark cannot recognise an inner one that was imported under another name.
    let (Ok(Mark::Mutate(operators)), false) = (syn::parse2(arguments), guards::are_in(&item))
    else {
        return item;
    };
    // An editor may have no file, and needs no ids.
    let (file, scope) = locate(Span::call_site()).unwrap_or_default();
    let job = Job {
        build: Build::Plain,
        request: &Request {
            file,
            scope,
            operators,
            ..Request::default()
        },
        instructions: &Instructions::default(),
        runtime: users_runtime(),
    };
    rewrite(&job, item).code
}

/// What the runner puts on each chosen item, in its copy of the source.
pub fn overlay(request: TokenStream, item: TokenStream) -> TokenStream {
    let Some(instructions) = instructions() else {
        return item;
    };
    let request = &decode(&text_of(request)).expect("the runner wrote the request");
    if instructions.can_do_without(request) {
        return item;
    }
    let job = Job {
        build: Build::Runner,
        request,
        instructions,
        runtime: match request.is_edition_2015 {
            true => Runtime::named(RUNNERS_RUNTIME).without_root(),
            false => Runtime::named(RUNNERS_RUNTIME),
        },
    };
    let rewritten = rewrite(&job, item);
    announce(&rewritten.records);
    rewritten.code
}

/// Passes on a record that stands under a `cfg`, or in a macro.
pub fn pass_on(record: TokenStream) -> TokenStream {
    announce(&[decode(&text_of(record)).expect("the rewriter wrote the record")]);
    TokenStream::new()
}

/// The text of the attribute that calls [`overlay`].
pub fn overlay_text(request: &Request) -> String {
    let root = if request.is_edition_2015 { "" } else { "::" };
    format!(
        "{root}{RUNNERS_RUNTIME}::__private::overlay({:?})",
        encode(request)
    )
}

/// The item to add to the root of a crate that exports a mutated macro.
pub fn export_text() -> String {
    let name = guards::EXPORTED_RUNTIME;
    format!("#[doc(hidden)] pub extern crate {RUNNERS_RUNTIME} as {name};")
}

fn text_of(literal: TokenStream) -> String {
    let literal: LitStr = syn::parse2(literal).expect("only mutagen calls this macro");
    literal.value()
}

/// Speaks to the runner, which reads rustc's output. It needs the listing before there is a binary
/// to ask, in order to withdraw what does not compile.
fn announce(records: &[Record]) {
    let line = |record| format!("\n{RECORD_PREFIX}{}\n", encode(record));
    print!("{}", records.iter().map(line).collect::<String>());
}

/// `None` unless the runner started this compiler.
fn instructions() -> Option<&'static Instructions> {
    static INSTRUCTIONS: OnceLock<Option<Instructions>> = OnceLock::new();
    let read = || {
        let text = fs::read_to_string(env::var_os(INSTRUCTIONS_VARIABLE)?).ok();
        Some(
            text.and_then(|text| decode(&text))
                .expect("the runner wrote its instructions"),
        )
    };
    INSTRUCTIONS.get_or_init(read).as_ref()
}

/// The file of an attribute, from the workspace root, and the path of the items round it.
fn locate(attribute: Span) -> Option<(String, Vec<String>)> {
    let path = attribute.local_file()?.canonicalize().ok()?;
    let root = env::current_dir()
        .and_then(fs::canonicalize)
        .unwrap_or_default();
    let file = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
    let text = fs::read_to_string(&path).unwrap_or_default();
    let scope = functions::path_at(&text, start_of(attribute));
    let scope = scope.into_iter().map(|segment| segment.text).collect();
    Some((file.replace('\\', "/"), scope))
}

/// `cfg!` can ask after one feature, but only rustc's command line lists them.
pub fn features() -> TokenStream {
    let arguments = env::args_os().filter_map(|argument| argument.into_string().ok());
    // Cargo puts a long command line in a file, with an argument on each line.
    let expanded = arguments.map(|argument| match argument.strip_prefix('@') {
        Some(file) => fs::read_to_string(file).unwrap_or_default() + "\n",
        None => argument + "\n",
    });
    let text: String = expanded.collect();
    let lines = text.lines();
    let names = lines.filter_map(|line| line.strip_prefix("feature=\"")?.strip_suffix('"'));
    quote!([#(#names),*])
}

/// Only rustc's command line knows what name the user gave the dependency.
fn users_runtime() -> Runtime {
    static NAME: OnceLock<Option<String>> = OnceLock::new();
    let find = || env::args_os().find_map(|argument| extern_name(argument.to_str()?));
    Runtime::named(NAME.get_or_init(find).as_deref().unwrap_or("mutagen"))
}

fn extern_name(argument: &str) -> Option<String> {
    let (name, library) = argument.split_once('=')?;
    let file = Path::new(library).file_name()?.to_str()?;
    let is_name = syn::parse_str::<syn::Ident>(name).is_ok();
    (file.starts_with("libmutagen-") && is_name).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(code: TokenStream) -> String {
        code.to_string().replace(' ', "")
    }

    #[test]
    fn a_mark_waits_for_a_test_build_and_keeps_its_item_even_if_it_is_wrong() {
        let marked = |arguments, item| text(mutate(arguments, item));
        assert_eq!(
            marked(quote!(only(jump)), quote!(fn f() {})),
            "#[cfg_attr(all(test,not(clippy)),::r#mutagen::__private::instrument(only(jump)))]fnf(){}"
        );
        assert_eq!(
            marked(
                quote!(skip),
                quote!(
                    fn f() {}
                )
            ),
            "fnf(){}"
        );
        let wrong = marked(
            quote!(),
            quote!(
                struct S;
            ),
        );
        assert!(wrong.contains("compile_error!") && wrong.ends_with("structS;"));
    }

    #[test]
    fn an_item_gets_the_guards_of_its_operators_once() {
        let item: TokenStream = "fn f() { g(true, a + b) }".parse().unwrap();
        let guarded = instrument(quote!(only(boolean)), item.clone());
        assert!(guards::are_in(&guarded) && text(guarded.clone()).contains("a+b"));
        assert_eq!(text(instrument(quote!(), guarded.clone())), text(guarded));
        assert_eq!(text(instrument(quote!(skip), item.clone())), text(item));
    }

    #[test]
    fn the_runners_attribute_carries_its_request() {
        let mut request = Request {
            file: "a \"b\".rs".into(),
            ..Request::default()
        };
        assert!(overlay_text(&request).starts_with("::"));
        request.is_edition_2015 = true;
        let call = overlay_text(&request);
        let call: syn::MetaList = syn::parse_str(&call).unwrap();
        assert_eq!(
            text(quote::ToTokens::to_token_stream(&call.path)),
            "__mutagen::__private::overlay"
        );
        assert_eq!(decode(&text_of(call.tokens)), Some(request));
        assert_eq!(
            export_text(),
            "#[doc(hidden)] pub extern crate __mutagen as __mutagen_runtime;"
        );
    }

    #[test]
    fn the_runtime_is_found_under_the_name_that_the_user_gave_it() {
        assert_eq!(extern_name("own=deps/libmutagen-1f.rlib").unwrap(), "own");
        for other in [
            "own=deps/libmutagen_core-1f.rlib",
            "a-b=libmutagen-1f.rlib",
            "own",
        ] {
            assert_eq!(extern_name(other), None, "{other}");
        }
    }
}
