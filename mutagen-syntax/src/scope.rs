//! Item paths, which keep the ids of `A::new` and `B::new` apart.

use crate::tokens::{self, Point};
use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use std::fs;
use syn::{Item, ItemImpl};

/// An item's part in the paths of the items inside it.
pub fn segment(item: &Item) -> Option<String> {
    match item {
        Item::Fn(function) => Some(function.sig.ident.to_string()),
        Item::Mod(module) => Some(module.ident.to_string()),
        Item::Trait(definition) => Some(definition.ident.to_string()),
        Item::Const(constant) => Some(constant.ident.to_string()),
        Item::Static(constant) => Some(constant.ident.to_string()),
        Item::Impl(ItemImpl {
            self_ty,
            trait_: None,
            ..
        }) => Some(tokens::spell(self_ty.to_token_stream())),
        Item::Impl(ItemImpl {
            self_ty,
            trait_: Some((name, _)),
            ..
        }) => Some(tokens::spell(quote!(<#self_ty as #name>))),
        _ => None,
    }
}

/// The file of an attribute, from the workspace root, and the path of the items round it.
///
/// An attribute is given only its own item, so this reads the file. An editor may have none, and needs no ids.
pub fn locate(attribute: Span) -> (String, Vec<String>) {
    let Some(path) = attribute
        .unwrap()
        .local_file()
        .and_then(|path| path.canonicalize().ok())
    else {
        return Default::default();
    };
    let root = std::env::current_dir()
        .and_then(fs::canonicalize)
        .unwrap_or_default();
    let file = path
        .strip_prefix(root)
        .unwrap_or(&path)
        .to_string_lossy()
        .replace('\\', "/");
    let marked = fs::read_to_string(&path)
        .ok()
        .and_then(|text| with_marker(&text, Point::start_of(attribute)).parse().ok());
    (file, marked.and_then(path_to_marker).unwrap_or_default())
}

const MARKER: &str = "__mutagen_is_here";

fn with_marker(text: &str, at: Point) -> String {
    let mut lines: Vec<String> = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(String::from)
        .collect();
    if let Some(line) = lines.get_mut(at.line.saturating_sub(1)) {
        let offset = line
            .char_indices()
            .nth(at.column.saturating_sub(1))
            .map_or(line.len(), |(offset, _)| offset);
        line.insert_str(offset, &format!(" {MARKER} "));
    }
    lines.join("\n")
}

fn path_to_marker(tokens: TokenStream) -> Option<Vec<String>> {
    let mut header = Vec::new();
    for tree in tokens {
        match &tree {
            TokenTree::Ident(name) if name == MARKER => return Some(Vec::new()),
            TokenTree::Punct(punct) if punct.as_char() == ';' => header.clear(),
            TokenTree::Group(group) => match (path_to_marker(group.stream()), group.delimiter()) {
                (Some(inner), Delimiter::Brace) => {
                    return Some(name_of(&header).into_iter().chain(inner).collect())
                }
                (Some(inner), _) => return Some(inner),
                (None, Delimiter::Brace) => header.clear(),
                (None, _) => header.push(tree),
            },
            _ => header.push(tree),
        }
    }
    None
}

/// The tokens since the last item may begin with inner attributes, so this tries each later start too.
fn name_of(header: &[TokenTree]) -> Option<String> {
    (0..header.len())
        .map(|start| &header[start..])
        .find_map(|header| {
            let item = syn::parse2(quote!(#(#header)* {}))
                .or_else(|_| syn::parse2(quote!(#(#header)* {};)));
            segment(&item.ok()?)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_names_every_item_round_the_attribute() {
        let text =
            "//! é\r\nimpl A { fn new() {} }\r\nmod m { impl<T> From<&'a [T]> for B<T,> { #[mutate] fn new() {} } }";
        let marked = with_marker(
            text,
            Point {
                line: 3,
                column: 43,
            },
        );
        assert_eq!(
            path_to_marker(marked.parse().unwrap()).unwrap(),
            ["m", "<B<T> as From<&'a [T]>>"]
        );
    }
}
