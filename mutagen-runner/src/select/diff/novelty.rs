//! Tells the mutants that a change introduced from those that were there before, for `--new-only`.
//!
//! A mutant is old only if its function is the same as before, in [`canonical`] form, from the
//! signature to the end of the body's statement that holds the mutant. The function before is the
//! one of the same name in the same place, or else one that is gone and was the same throughout.

use super::canonical::{self, Canonical};
use crate::index::SourceFile;
use crate::index::on_deep_stack;
use crate::model::mutant::Mutant;
use crate::model::source::Location;
use mutagen_syntax::protocol::Point;
use proc_macro2::{Ident, Span};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, HashSet};
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{ImplItem, Item, TraitItem, Visibility};

/// One changed file. A side on which it does not exist is empty.
pub struct Versions {
    pub file: String,
    pub old: String,
    pub new: String,
}

/// For each file, the code that is sure to be old.
#[derive(Default)]
pub struct Novelty(BTreeMap<String, Vec<Location>>);

/// A function, a constant, or any other item that holds no items.
struct Unit {
    /// Its file, what encloses it there, and its name.
    path: String,
    location: Location,
    /// The canonical text of all but a function's statements, then of each of those.
    parts: Vec<String>,
    statements: Vec<Location>,
}

impl Novelty {
    pub fn of(files: Vec<Versions>) -> Novelty {
        // With no thread, nothing is sure to be old.
        on_deep_stack(|| Novelty::compare(&files)).unwrap_or_default()
    }

    fn compare(files: &[Versions]) -> Novelty {
        let old = Vec::from_iter(files.iter().flat_map(|it| units(&it.file, &it.old)));
        let new = Vec::from_iter(files.iter().map(|it| units(&it.file, &it.new)));
        let paths: HashSet<_> = new.iter().flatten().map(|unit| &unit.path).collect();
        let (kept, mut gone): (Vec<_>, Vec<_>) =
            old.iter().partition(|it| paths.contains(&it.path));
        let mut before = BTreeMap::<_, Vec<_>>::new();
        for unit in kept {
            before.entry(&unit.path).or_default().push(unit);
        }
        let mut old_code = |unit: &Unit| match before.get(&unit.path) {
            // There may be one for each `cfg`.
            Some(all) => all
                .iter()
                .filter_map(|old| unit.shared_with(old))
                .max_by_key(|it| it.end),
            None => {
                gone.remove(gone.iter().position(|old| old.parts == unit.parts)?);
                Some(unit.location)
            }
        };
        let found = new
            .iter()
            .map(|units| units.iter().filter_map(&mut old_code).collect());
        Novelty(files.iter().map(|it| it.file.clone()).zip(found).collect())
    }

    /// In doubt, the answer is yes.
    pub fn introduced(&self, mutant: &Mutant) -> bool {
        let mut old_code = self.0.get(&mutant.file).into_iter().flatten();
        !old_code.any(|&code| code.contains(mutant.location))
    }
}

impl Unit {
    /// All of it, or the statements that come before the first difference.
    fn shared_with(&self, old: &Unit) -> Option<Location> {
        if self.parts == old.parts {
            return Some(self.location);
        }
        let same = self
            .parts
            .iter()
            .zip(&old.parts)
            .take_while(|(a, b)| a == b);
        let end = self.statements[same.count().checked_sub(2)?].end;
        Some(Location {
            end,
            ..self.statements[0]
        })
    }
}

/// A file that does not parse has none.
fn units(file: &str, text: &str) -> Vec<Unit> {
    // A mutant's columns count a byte-order mark.
    let marked = text.strip_prefix('\u{feff}').map(|rest| format!(" {rest}"));
    let text = marked.as_deref().unwrap_or(text).replace("\r\n", "\n");
    let items = syn::parse2::<syn::File>(SourceFile::of(&text).tokens());
    let mut units = Vec::new();
    let place = Place {
        path: file.to_owned(),
        context: String::new(),
        is_of_trait: false,
    };
    for item in items.into_iter().flat_map(|file| file.items) {
        place.add(item, &mut units);
    }
    units
}

/// What encloses an item.
struct Place {
    path: String,
    /// The part of that which bears on what the item does: attributes, and the head of an `impl`.
    context: String,
    /// Then the item's name says when it is called.
    is_of_trait: bool,
}

impl Place {
    fn within(&self, name: impl ToTokens, context: impl ToTokens, is_of_trait: bool) -> Place {
        Place {
            path: format!("{}/{}", self.path, canonical::text(name)),
            context: self.context.clone() + &canonical::text(context),
            is_of_trait,
        }
    }

    fn add(&self, item: Item, units: &mut Vec<Unit>) {
        match item {
            Item::Mod(module) => {
                let attributes = &module.attrs;
                let place = self.within(&module.ident, quote!(#(#attributes)*), false);
                let items = module.content.into_iter().flat_map(|(_, items)| items);
                items.for_each(|item| place.add(item, units));
            }
            Item::Impl(mut head) => {
                let members = std::mem::take(&mut head.items);
                head.generics
                    .where_clause
                    .iter_mut()
                    .for_each(|it| _ = it.predicates.pop_punct());
                let (of_trait, owner) = (head.trait_.as_ref().map(|it| &it.0), &head.self_ty);
                let place = self.within(quote!(#of_trait for #owner), &head, of_trait.is_some());
                units.extend(members.iter().filter_map(|it: &ImplItem| place.member(it)));
            }
            Item::Trait(mut head) => {
                let members = std::mem::take(&mut head.items);
                head.vis = Visibility::Inherited;
                head.generics
                    .where_clause
                    .iter_mut()
                    .for_each(|it| _ = it.predicates.pop_punct());
                let place = self.within(&head.ident, &head, true);
                units.extend(members.iter().filter_map(|it: &TraitItem| place.member(it)));
            }
            item => units.push(self.unit(item)),
        }
    }

    /// Whatever has code in an `impl` or a trait can be read as an item.
    fn member(&self, member: impl ToTokens) -> Option<Unit> {
        Some(self.unit(syn::parse2(member.into_token_stream()).ok()?))
    }

    fn unit(&self, mut item: Item) -> Unit {
        let (location, mut statements) = (location(item.span()), Vec::new());
        let named = match &mut item {
            Item::Fn(it) => {
                statements.extend(it.block.stmts.iter().map(|it| self::location(it.span())));
                it.sig
                    .generics
                    .where_clause
                    .iter_mut()
                    .for_each(|it| _ = it.predicates.pop_punct());
                Some((&mut it.vis, &mut it.sig.ident))
            }
            Item::Const(it) => Some((&mut it.vis, &mut it.ident)),
            Item::Static(it) => Some((&mut it.vis, &mut it.ident)),
            _ => None,
        };
        let name = named.map(|(visibility, name)| {
            *visibility = Visibility::Inherited;
            match self.is_of_trait {
                true => name.clone(),
                false => std::mem::replace(name, Ident::new("_", name.span())),
            }
        });
        Canonical::default().visit_item_mut(&mut item);
        let body = match &mut item {
            Item::Fn(it) => std::mem::take(&mut it.block.stmts),
            _ => Vec::new(),
        };
        let head = self.context.clone() + &canonical::text(item);
        Unit {
            path: format!(
                "{}/{}",
                self.path,
                name.map_or(head.clone(), |it| it.to_string())
            ),
            location,
            parts: [head]
                .into_iter()
                .chain(body.iter().map(canonical::text))
                .collect(),
            statements,
        }
    }
}

fn location(span: Span) -> Location {
    let [start, end] = [span.start(), span.end()].map(|at| {
        let (line, column) = (at.line as u32, at.column as u32 + 1);
        Point { line, column }.into()
    });
    Location { start, end }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample;

    /// Whether the mutant between `«` and `»` is new. Its file is the first.
    fn is_introduced(files: &[(&str, &str)]) -> bool {
        let unmarked = |text: &str| text.replace(['«', '»'], "");
        let versions = (0..).zip(files).map(|(number, (old, new))| Versions {
            file: number.to_string(),
            old: unmarked(old),
            new: unmarked(new),
        });
        for text in files.iter().flat_map(|(old, new)| [old, new]) {
            syn::parse_file(&unmarked(text)).expect(text);
        }
        let marked = files[0].1;
        let report = sample::in_file("0", &unmarked(marked), &[("f", "any", marked, "", None)]);
        Novelty::of(versions.collect()).introduced(&report.results[0].mutant)
    }

    /// Each line has the old code, `~>`, and the new. Unless it has an item, it is a function's body.
    #[track_caller]
    fn assert_all(expected: bool, table: &str) {
        let is_wrong = |line: &&str| {
            let (old, new) = line.split_once("~>").unwrap();
            let [old, new] = [old, new].map(|code| match code.trim().strip_prefix("item ") {
                Some(item) => item.to_owned(),
                None => format!("fn f(a: u8, b: u8) {{ {code} }}"),
            });
            is_introduced(&[(&old, &new)]) != expected
        };
        assert_eq!(Vec::from_iter(table.lines().filter(is_wrong)), [""; 0]);
    }

    #[test]
    fn what_rustfmt_does_introduces_nothing() {
        assert_all(
            false,
            "g(a<b,-1) ~> g(a «<» b, /* Tidy. */ -1,)
             g(|x| x + 1) ~> g(|x| { x «+» 1 })
             match a { | 1 => return 2, _ => m!(a) } ~> match a { 1 => { return «2»; } _ => { m!(a) } }
             m!(|x| x+1, &-a) ~> m!(|x| { x «+» 1 }, &-a,)
             m! { a => b+1 } ~> m! { a => b «+» 1, }
             g::<A<B>>(1) ~> g::<A<B>,>(«1»)
             S { a: a, b: 1 } ~> S { a, b: «1», }
             item fn f<T>() where T: A { 1 } ~> item #[doc = \"\"] fn f<T,>() where T: A, «{ 1 }»
             item impl<T> S<T> where T: A { fn f(&self) { 1 } } ~> item impl<T> S<T> where T: A, { fn f(&self,) { «1» } }",
        );
        let old = "fn f() {\n    g(\"a\n\\\n  b\", 1)\n}\n";
        let new = "\u{feff}fn f() {\r\n\tg(\"a\r\n\\\r\n\t\tb\", «1»)\r\n}\r\n";
        assert!(!is_introduced(&[(old, new)]));
        assert!(!is_introduced(&[("fn f(){1}", "\u{feff}fn f() «{ 1 }»")]));
    }

    #[test]
    fn a_renamed_local_introduces_nothing() {
        assert_all(
            false,
            r#"let x = a; x + 1 ~> let y = a; y «+» 1
             let a = a * 2; a + 1 ~> let twice = a * 2; twice «+» 1
             let x = 1; S { x }.x + x ~> let y = 1; S { x: y }.x «+» y
             let S { x } = a; x + 1 ~> let S { x: y } = a; y «+» 1
             match a { A(x) | B(x) if x > 1 => x, _ => x } ~> match a { A(y) | B(y) if y «>» 1 => y, _ => x }
             if let A(a) = a { a } else { a + 1 } ~> if let A(y) = a { y } else { a «+» 1 }
             for a in a { g(a) } a + 1 ~> for y in a { g(y) } a «+» 1
             let x = 1; format!("x {x} {{x}} {x:x$} {:x}", x + 1) ~> let y = 1; format!("x {y} {{x}} {y:y$} {:x}", y «+» 1)
             let x = 1; matches!(x, A(z) if z > x) ~> let y = 1; matches!(y, A(w) if w «>» y,)
             let x = 1; vec![0; x] ~> let y = 1; vec![«0»; y]
             item fn f(a: u8) { a + 1 } ~> item fn f(z: u8) «{ z + 1 }»"#,
        );
    }

    #[test]
    fn a_moved_or_renamed_item_and_what_comes_before_an_edit_are_old() {
        assert_all(
            false,
            "item fn f() { 1 } fn g() { 2 } ~> item fn g() { 2 } fn f() { «1» }
             item fn f() { 1 } ~> item mod m { pub(crate) fn renamed() «{ 1 }» }
             item impl S { fn f() { 1 } const C: u8 = 2; } ~> item impl S { fn f() { 1 } } impl S { pub const C: u8 = «2»; }
             item trait T { fn f(&self) { 1 } } ~> item pub trait T { fn g(); fn f(&self) { «1» } }
             item #[cfg(a)] fn f() { 1 } #[cfg(b)] fn f() { 2 } ~> item #[cfg(b)] fn f() { «2» } #[cfg(a)] fn f() { 1 }
             item m! { fn f() { 1 } } ~> item fn g() {} m! { fn f() { «1» } }
             let x = a + 1; g(x) ~> let y = a «+» 1; h(y); g(y)",
        );
    }

    #[test]
    fn code_that_comes_from_another_file_is_old_unless_it_is_still_there() {
        let (old, new) = ("fn f() { a < b }", "fn f() { a «<» b }");
        assert!(!is_introduced(&[("", new), (old, "")]));
        assert!(is_introduced(&[("", new)]));
        assert!(is_introduced(&[("", new), (old, old)]));
        let twice = "fn g() { a < b } fn h() { a «<» b }";
        assert!(is_introduced(&[(old, twice)]));
    }

    #[test]
    fn any_change_to_a_statement_or_to_what_leads_to_it_is_new() {
        assert_all(
            true,
            "if a { 1 } ~> if !«a» { 1 }
             a >= b ~> a «>» b
             a && b ~> a «&» &b
             if a { 10 } else { 25 } ~> if a { «25» } else { 10 }
             if c { a } else { b } ~> if «c» { b } else { a }
             a.push_back(b); ~> «a.push_front(b);»
             g(a, b, 1) ~> g(b, a, «1»)
             g(); h(); ~> «h();» g();
             g(); h(); ~> h(); «g();»
             if a { g(); } ~> if b { «g();» }
             if a { g(); } h(); ~> if a { g(); «h();» }
             if a { return; } g(); ~> «g();»
             (a + b) * 2 ~> a + b «*» 2
             g((a), 1) ~> g((a,), «1»)
             g([a, 2]) ~> g([a; «2»])
             g(1) ~> g(«1»);
             match a { A => 1, _ => 2 } ~> match a { B => «1», _ => 2 }
             loop { g(1); h(); } ~> loop { g(«1»); }
             item fn f() { g(); h(); } ~> item fn f() «{ g(); }»
             item const A: u8 = 1; const B: u8 = 2; ~> item const A: u8 = «2»; const B: u8 = 1;",
        );
    }

    #[test]
    fn a_name_that_may_now_mean_something_else_is_new() {
        assert_all(
            true,
            r#"let x = 1; a + 2 ~> let a = 1; a «+» 2
             let x = 1; x + g() ~> let g = 1; g «+» g()
             g(|x| x + a) ~> g(|a| a «+» a)
             let S { x } = a; x + 1 ~> let S { y } = a; y «+» 1
             let (x, y) = a; x - y ~> let (y, x) = a; x «-» y
             let x = 1; format!("{a}{}", 2) ~> let a = 1; format!("{a}{}", «2»)
             let x = 1; assert_eq!(g(2), "{x}") ~> let y = 1; assert_eq!(g(«2»), "{y}")
             let x = 1; field!(x) + 2 ~> let y = 1; field!(y) «+» 2
             let x = 1; m!("{a}" => 2) ~> let a = 1; m!("{a}" => «2»)
             let g = a; { fn g() {} g(1) } ~> let h = a; { fn g() {} h(«1») }
             item fn f(a: u8, b: u8) { a - b } ~> item fn f(b: u8, a: u8) { a «-» b }"#,
        );
    }

    #[test]
    fn a_changed_signature_owner_or_condition_is_new() {
        assert_all(
            true,
            "item fn f(a: u8) { a + 1 } ~> item fn f(a: i8) { a «+» 1 }
             item fn f() -> u8 { !0 } ~> item fn f() -> u16 { «!»0 }
             item fn f() { 1 } fn g() { 2 } ~> item fn g() { «1» } fn f() { 2 }
             item fn f() { 1 } fn g() { 2 } ~> item fn g() { «1» }
             item mod m { fn f() { 1 } } fn f() { 2 } ~> item mod m { fn f() { 2 } } fn f() { «1» }
             item impl A { fn f() { 1 } } ~> item impl B { fn f() { «1» } }
             item impl T for A { fn min() { 1 } } ~> item impl T for A { fn max() { «1» } }
             item #[cfg(a)] fn f() { 1 } ~> item fn f() { «1» }
             item #[cfg(test)] mod m { fn f() { 1 } } ~> item fn f() { «1» }",
        );
    }
}
