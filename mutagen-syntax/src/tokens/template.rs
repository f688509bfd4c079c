//! Makes the body of a `macro_rules` rule look like Rust, and takes that back.
//!
//! `$name` becomes one identifier, and `$(..),*` a call to a macro whose name spells the `,*`.

use super::trees::{regroup, respan};
use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

const FRAGMENT: &str = "__mutagen_fragment_";
const REPETITION: &str = "__mutagen_repetition";
/// The body of the arm that stands for a repetition of arms.
const NO_BODY: &str = "__mutagen_no_body";

pub fn fragment(name: &str, span: Span) -> Ident {
    Ident::new(
        &format!("{FRAGMENT}{}", name.trim_start_matches("r#")),
        span,
    )
}

pub fn is_fragment(name: &impl ToString) -> bool {
    name.to_string().starts_with(FRAGMENT)
}

pub fn is_repetition(name: &impl ToString) -> bool {
    name.to_string().starts_with(REPETITION)
}

pub fn is_no_body(name: &impl ToString) -> bool {
    name.to_string() == NO_BODY
}

/// The text with its fragments as the user wrote them.
pub fn as_written(text: &str) -> String {
    text.replace(FRAGMENT, "$")
}

pub fn disguise(template: TokenStream) -> TokenStream {
    let (mut code, mut trees) = (TokenStream::new(), template.into_iter().peekable());
    while let Some(tree) = trees.next() {
        let is_dollar = matches!(&tree, TokenTree::Punct(punct) if punct.as_char() == '$');
        let follows = |next: &TokenTree| matches!(next, TokenTree::Ident(_) | TokenTree::Group(_));
        code.extend(
            match (trees.next_if(|next| is_dollar && follows(next)), tree) {
                (Some(TokenTree::Group(content)), dollar) => {
                    repetition(dollar.span(), &content, &mut trees)
                }
                (Some(name), _) => TokenTree::from(fragment(&name.to_string(), name.span())).into(),
                (None, TokenTree::Group(group)) => regroup(&group, disguise(group.stream())),
                (None, other) => other.into(),
            },
        );
    }
    code
}

/// The `!` gets the place of the repetition's last token, so that its extent is known.
fn repetition(
    dollar: Span,
    content: &Group,
    rest: &mut impl Iterator<Item = TokenTree>,
) -> TokenStream {
    let (mut tail, mut end) = (String::new(), content.span());
    for tree in rest {
        tail += &tree.to_string();
        end = tree.span();
        if tail.ends_with(['*', '+', '?']) {
            break;
        }
    }
    let inner = disguise(content.stream());
    let trees = Vec::from_iter(inner.clone());
    let is_arm = trees
        .windows(2)
        .any(|pair| format!("{}{}", pair[0], pair[1]) == "=>");
    let ends_statement = match trees.last() {
        Some(TokenTree::Group(last)) => last.delimiter() == Delimiter::Brace,
        last => last.is_some_and(|last| last.to_string() == ";"),
    };
    let delimiter = match ends_statement && tail.len() == 1 || tail.starts_with(';') {
        true => Delimiter::Brace,
        false => Delimiter::Parenthesis,
    };
    let mut group = Group::new(delimiter, inner);
    group.set_span(content.span());
    let bytes: String = tail.bytes().map(|byte| format!("_{byte}")).collect();
    let name = Ident::new(&format!("{REPETITION}{bytes}"), dollar);
    let no_body = Ident::new(NO_BODY, end);
    // After `$(..),*` the user writes the comma.
    let comma = (tail.len() == 1).then(|| quote_spanned!(end=> ,));
    let arm = is_arm.then(|| quote_spanned!(end=> => #no_body #comma));
    quote_spanned!(end=> #name ! #group #arm)
}

pub fn restore(code: TokenStream) -> TokenStream {
    let (mut template, mut trees) = (TokenStream::new(), code.into_iter());
    while let Some(tree) = trees.next() {
        let mut dollar = Punct::new('$', Spacing::Alone);
        dollar.set_span(tree.span());
        template.extend(match &tree {
            TokenTree::Group(group) => regroup(group, restore(group.stream())),
            TokenTree::Ident(name) if is_fragment(name) => {
                let name = Ident::new(&name.to_string()[FRAGMENT.len()..], name.span());
                quote!(#dollar #name)
            }
            TokenTree::Ident(name) if is_repetition(name) => {
                let Some(TokenTree::Group(content)) = trees.nth(1) else {
                    unreachable!("a repetition is a macro call");
                };
                let bytes = name.to_string();
                let bytes = bytes.split('_').flat_map(str::parse::<u8>);
                let tail: String = bytes.map(char::from).collect();
                if trees.clone().nth(2).is_some_and(|body| is_no_body(&body)) {
                    trees.nth(2 + usize::from(tail.len() == 1));
                }
                let tail = respan(tail.parse().expect("they were tokens"), &|_| name.span());
                let content = restore(content.stream());
                quote_spanned!(name.span()=> #dollar (#content) #tail)
            }
            _ => tree.into(),
        });
    }
    template
}

#[test]
fn a_template_parses_in_disguise_and_comes_back_the_same() {
    for text in [
        "$crate::f($a + 1, $($b),*)",
        "$(let $a = $b;)* $($c);+; $($d)&&*",
        "match $a { $($b => $c,)* $($d => {})? $($e => 1),*, _ => 0 }",
        "$($($a.f();)*)*",
        "g($($a)?, $($b),+); $(h($c));+; $(if $d {})* 1",
    ] {
        let template: TokenStream = text.parse().unwrap();
        let code = disguise(template.clone());
        assert!(
            syn::parse2::<syn::Block>(quote!({ #code })).is_ok(),
            "{code}"
        );
        let bare = |code: TokenStream| code.to_string().replace(' ', "");
        assert_eq!(bare(restore(code)), bare(template));
    }
}
