//! The attribute's arguments, and the other attributes that say what to leave alone.

use crate::model::cfg;
use crate::model::shape::last_name;
use crate::operators;
use crate::protocol::OperatorChoice;
use crate::tokens::start_of;
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Item, MacroDelimiter, Meta, MetaList, Token};

/// The arguments of `mutate`.
pub enum Mark {
    Mutate(OperatorChoice),
    Skip,
}

impl Parse for Mark {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const EXPECTED: &str = "expected `only(..)`, `except(..)` or `skip`";
        let mut choice = OperatorChoice::default();
        while !input.is_empty() {
            let word = input
                .call(Ident::parse_any)
                .map_err(|error| Error::new(error.span(), EXPECTED))?;
            let names = match word.to_string().as_str() {
                "only" => &mut choice.only,
                "except" => &mut choice.except,
                "skip" => {
                    let _: Option<Token![,]> = input.parse()?;
                    if input.is_empty() && choice == OperatorChoice::default() {
                        return Ok(Mark::Skip);
                    }
                    return Err(Error::new(
                        word.span(),
                        "`skip` stands alone, with no `only(..)` or `except(..)`",
                    ));
                }
                _ => {
                    return Err(Error::new(
                        word.span(),
                        format!("unknown argument `{word}`: {EXPECTED}"),
                    ))
                }
            };
            names.extend(operator_names(&word, input)?);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(Mark::Mutate(choice))
    }
}

fn operator_names(word: &Ident, input: ParseStream) -> syn::Result<Vec<String>> {
    let error = |span, problem: &str| {
        Error::new(
            span,
            format!("{problem}: expected {}", operators::describe_names()),
        )
    };
    let no_list = || {
        error(
            word.span(),
            &format!("`{word}` takes a list, as in `{word}(arithmetic)`"),
        )
    };
    if !input.peek(syn::token::Paren) {
        return Err(no_list());
    }
    let list;
    syn::parenthesized!(list in input);
    let names = Punctuated::<Ident, Token![,]>::parse_terminated(&list)
        .map_err(|bad| error(bad.span(), "not a name"))?;
    let is_known = |name: &str| operators::ALL.iter().any(|known| known.answers_to(name));
    match names.iter().find(|name| !is_known(&name.to_string())) {
        Some(unknown) => Err(error(
            unknown.span(),
            &format!("unknown operator `{unknown}`"),
        )),
        None if names.is_empty() => Err(no_list()),
        None => Ok(names.iter().map(Ident::to_string).collect()),
    }
}

pub fn check_target(item: &TokenStream) -> syn::Result<()> {
    use Item::{Const, Fn, Impl, Mod, Static, Trait, Verbatim};
    match syn::parse2(item.clone()) {
        // Code that does not parse is half typed, and rustc will say so.
        Ok(Fn(_) | Impl(_) | Trait(_) | Mod(_) | Const(_) | Static(_) | Verbatim(_)) | Err(_) => {
            Ok(())
        }
        Ok(_) => Err(Error::new(
            Span::call_site(),
            "`mutate` goes on a function, method, impl, trait or inline module",
        )),
    }
}

/// What an item's attributes say about mutating it, under any `cfg_attr`.
#[derive(Default)]
pub struct Marks {
    /// The line of a `mutate`.
    pub line: Option<u32>,
    pub operators: OperatorChoice,
    /// It is test code, or the user has opted it out.
    pub is_skipped: bool,
    pub is_test: bool,
}

impl Marks {
    pub fn of(attributes: &[Attribute]) -> Marks {
        let mut marks = Marks {
            is_test: cfg::is_test_only(attributes),
            ..Marks::default()
        };
        for meta in cfg::flatten(attributes) {
            let (path, name) = (meta.path(), last_name(meta.path()));
            let names = path.segments.iter().map(|part| &part.ident);
            marks.is_test |= is_test_attribute(&name);
            marks.is_skipped |= names.eq(["mutants", "skip"]);
            if name == "mutate" {
                marks.line = Some(start_of(path.segments[0].ident.span()).line);
                match arguments(&meta) {
                    Ok(Mark::Mutate(operators)) => marks.operators = operators,
                    Ok(Mark::Skip) => marks.is_skipped = true,
                    // That attribute will report it.
                    Err(_) => {}
                }
            }
        }
        marks.is_skipped |= marks.is_test;
        marks
    }
}

fn arguments(mark: &Meta) -> syn::Result<Mark> {
    let list = mark.require_list().map(|list| list.tokens.clone());
    syn::parse2(list.unwrap_or_default())
}

/// Turns a `mutate` into `mutate(skip)`, so that its item is not mutated twice, while an import of
/// the attribute is still used. One with a wrong argument stays, to report it.
pub fn disarm(meta: &mut Meta) {
    let name = last_name(meta.path());
    if name == "mutate" && arguments(meta).is_ok() {
        *meta = Meta::List(MetaList {
            path: meta.path().clone(),
            delimiter: MacroDelimiter::Paren(Default::default()),
            tokens: quote!(skip),
        });
    } else if let ("cfg_attr", Meta::List(list)) = (name.as_str(), meta) {
        let mut parts = cfg::arguments(list);
        if parts.len() > 1 {
            parts.iter_mut().skip(1).for_each(disarm);
            list.tokens = parts.into_token_stream();
        }
    }
}

/// `test`, `tokio::test`, `rstest`, `test_case`, `wasm_bindgen_test` and their like.
fn is_test_attribute(name: &str) -> bool {
    name.split('_').any(|word| word == "test")
        || ["bench", "rstest", "proptest", "quickcheck"].contains(&name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse::Parser;

    fn attributes(text: &str) -> Vec<Attribute> {
        Attribute::parse_outer.parse_str(text).unwrap()
    }

    fn mark(text: &str) -> String {
        match syn::parse_str(text) {
            Ok(Mark::Skip) => "skip".into(),
            Ok(Mark::Mutate(choice)) => format!("{:?} but {:?}", choice.only, choice.except),
            Err(error) => error.to_string().lines().next().unwrap().into(),
        }
    }

    #[test]
    fn a_mark_takes_operators_or_skip() {
        assert_eq!(mark(""), "[] but []");
        assert_eq!(mark("skip,"), "skip");
        assert_eq!(
            mark("only(literals, jump), except(string),"),
            r#"["literals", "jump"] but ["string"]"#
        );
    }

    #[test]
    fn a_wrong_argument_says_what_was_expected() {
        let (words, names) = (
            "expected `only(..)`, `except(..)` or `skip`",
            "expected a family or an operator",
        );
        let alone = "`skip` stands alone, with no `only(..)` or `except(..)`";
        let list = format!("`only` takes a list, as in `only(arithmetic)`: {names}");
        for (text, error) in [
            ("1", words),
            ("all", &format!("unknown argument `all`: {words}")),
            ("skip, only(jump)", alone),
            ("only(jump), skip", alone),
            ("only", &list),
            ("only()", &list),
            ("only(1)", &format!("not a name: {names}")),
            (
                "only(jump, leap)",
                &format!("unknown operator `leap`: {names}"),
            ),
            ("only(jump) skip", "expected `,`"),
        ] {
            assert_eq!(mark(text), error, "{text}");
        }
        assert!(operators::describe_names().contains("\n  variables: variable, argument_order"));
    }

    #[test]
    fn a_mark_goes_only_on_what_can_hold_code() {
        for item in [
            "fn f() {}",
            "impl T {}",
            "trait T {}",
            "mod m {}",
            "const A: T = a;",
            "static A: T = a;",
            "fn f();",
            "fn",
        ] {
            assert!(check_target(&item.parse().unwrap()).is_ok(), "{item}");
        }
        let error = check_target(&quote!(
            struct S;
        ))
        .unwrap_err();
        assert!(error.to_string().starts_with("`mutate` goes on a function"));
    }

    #[test]
    fn tests_and_what_is_opted_out_are_skipped() {
        let is_skipped =
            |text: &str| Marks::of(&attributes(&format!("#[{text}] #[inline]"))).is_skipped;
        let skipping = "tokio::test test_case bench rstest proptest quickcheck cfg(test) mutants::skip mutate(skip) cfg_attr(a,m::mutate(skip))";
        assert!(skipping.split(' ').all(is_skipped));
        assert!(![
            "mutate",
            "mutate(1)",
            "rustfmt::skip",
            "latest",
            "cfg_attr(test, inline)"
        ]
        .into_iter()
        .any(is_skipped));
    }

    #[test]
    fn a_mark_gives_its_line_and_its_operators() {
        let marks = Marks::of(&attributes(
            "#[inline]\n#[cfg_attr(test, m::mutate(only(jump)))]",
        ));
        assert_eq!(
            (marks.line, marks.operators.only),
            (Some(2), vec!["jump".into()])
        );
    }

    #[test]
    fn only_a_sound_mark_is_disarmed() {
        for (before, after) in [
            ("mutate", "mutate(skip)"),
            (
                "cfg_attr(mutate,inline,m::mutate)",
                "cfg_attr(mutate,inline,m::mutate(skip))",
            ),
            ("mutate(1)", "mutate(1)"),
            ("cfg_attr(1)", "cfg_attr(1)"),
            ("other(a,mutate)", "other(a,mutate)"),
        ] {
            let mut meta = syn::parse_str(before).unwrap();
            disarm(&mut meta);
            assert_eq!(quote!(#meta).to_string().replace(' ', ""), after);
        }
    }
}
