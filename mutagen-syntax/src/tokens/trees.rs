//! Walks over tokens, and makes them anew.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::HashSet;

/// Visits every token in order, and each group before its content.
pub fn walk(tokens: TokenStream, visit: &mut impl FnMut(&TokenTree)) {
    for tree in tokens {
        visit(&tree);
        if let TokenTree::Group(group) = tree {
            walk(group.stream(), visit);
        }
    }
}

/// Every token, in the order of [`walk`].
pub fn flatten(tokens: TokenStream) -> Vec<TokenTree> {
    let mut trees = Vec::new();
    walk(tokens, &mut |tree| trees.push(tree.clone()));
    trees
}

pub fn names_in(node: &impl ToTokens) -> HashSet<String> {
    let mut names = HashSet::new();
    walk(node.to_token_stream(), &mut |tree| {
        if let TokenTree::Ident(name) = tree {
            names.insert(name.to_string());
        }
    });
    names
}

pub fn respan(tokens: TokenStream, span_for: &impl Fn(&TokenTree) -> Span) -> TokenStream {
    let moved = |tree: TokenTree| {
        let span = span_for(&tree);
        let mut tree = match tree {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), respan(group.stream(), span_for)).into()
            }
            other => other,
        };
        tree.set_span(span);
        tree
    };
    tokens.into_iter().map(moved).collect()
}

/// A type or path as rustfmt would put it on one line, whatever the compiler's version.
pub fn spell(tokens: TokenStream) -> String {
    let mut text = String::new();
    let mut after_word = false;
    for tree in tokens {
        let piece = match &tree {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => {
                format!("[{}]", spell(group.stream()))
            }
            TokenTree::Group(group) => format!("({})", spell(group.stream())),
            other => other.to_string(),
        };
        let is_word = matches!(tree, TokenTree::Ident(_) | TokenTree::Literal(_));
        if piece == ">" && text.ends_with(',') {
            text.pop();
        } else if text.ends_with([',', ';'])
            || piece == "as"
            || after_word && (is_word || piece.starts_with('['))
        {
            text.push(' ');
        }
        text += &piece;
        after_word = is_word;
    }
    text.trim_end_matches(',').to_owned()
}

/// The same group, with other tokens in it.
pub fn regroup(group: &Group, content: TokenStream) -> TokenStream {
    let mut new = Group::new(group.delimiter(), content);
    new.set_span(group.span());
    new.into_token_stream()
}

#[test]
fn a_type_is_spelled_as_rustfmt_would() {
    for (written, spelled) in [
        ("Map < K , V , >", "Map<K, V>"),
        ("& 'a mut [ u8 ; 4 ]", "&'a mut [u8; 4]"),
        ("< [T] as a :: Tr >", "<[T] as a::Tr>"),
        ("fn ( A , ( B , ) )", "fn(A, (B))"),
    ] {
        assert_eq!(spell(written.parse().unwrap()), spelled);
    }
}
