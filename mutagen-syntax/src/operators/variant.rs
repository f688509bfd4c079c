use super::prelude::*;
use crate::protocol::Enum;

pub const OPERATOR: Operator = Operator {
    name: "variant",
    family: "literals",
    planted: Planted::ByDefault,
    about: "an enum's variant for the next one with the same fields",
    example: ("Role::Admin", "Role::Guest"),
    advice: "Assert on a case that tells `{site}` from `{replacement}`.",
    find,
};

/// Of the standard library: a type, a variant or constant of it, and its opposite.
const WELL_KNOWN: &[(&str, &str, &str)] = &[
    ("Ordering", "Less", "Greater"),
    ("Ordering", "Greater", "Less"),
    ("Ordering", "Equal", "Less"),
    ("ExitCode", "SUCCESS", "FAILURE"),
    ("ExitCode", "FAILURE", "SUCCESS"),
    ("Bound", "Included", "Excluded"),
    ("Bound", "Excluded", "Included"),
];

fn find(site: &Site) -> Vec<Mutation> {
    let (path, has_fields) = match site.expr() {
        Some(Expr::Path(name)) => (Some(&name.path), false),
        Some(Expr::Call(call)) => (shape::callee(call), true),
        Some(Expr::Struct(value)) => (Some(&value.path), true),
        _ => return vec![],
    };
    let mut names = path
        .iter()
        .flat_map(|path| &path.segments)
        .rev()
        .map(|part| &part.ident);
    let Some(old) = names.next() else {
        return vec![];
    };
    let owner = match names.next() {
        Some(name) if name == "Self" => site.function.owner.clone(),
        name => name.map(ToString::to_string),
    };
    let is_meant = |known: &&Enum| {
        owner
            .as_ref()
            .map_or(known.is_imported, |name| *name == known.name)
    };
    let mut declared = site.declarations.enums.iter().filter(is_meant);
    let well_known = WELL_KNOWN.iter().find(|(name, variant, _)| {
        old == variant
            && owner.as_deref().unwrap_or("Ordering") == *name
            && has_fields == (*name == "Bound")
    });
    let new = declared.find_map(|known| sibling(known, &old.to_string(), has_fields));
    let new = new.or(well_known.map(|(.., opposite)| *opposite));
    Vec::from_iter(new.map(|new| Mutation::checked(edit!(old => new))))
}

fn sibling<'a>(known: &'a Enum, old: &str, has_fields: bool) -> Option<&'a str> {
    let at = known.variants.iter().position(|(name, _)| name == old)?;
    let (before, [(_, fields), after @ ..]) = known.variants.split_at(at) else {
        return None;
    };
    let mut others = after
        .iter()
        .chain(before)
        .filter(|_| fields.is_empty() != has_fields);
    others
        .find(|(_, other)| other == fields)
        .map(|(name, _)| &**name)
}

table! {
    "g(Ordering::Less, Equal, ExitCode::SUCCESS)" => [
        "Less → Greater",
        "Equal → Less",
        "SUCCESS → FAILURE",
    ],
    "g(Bound::Included(a), Ordering::Relaxed, Other::Less)" => ["Included → Excluded"],
}

#[test]
fn a_variant_of_the_workspace_becomes_the_next_with_the_same_fields() {
    let edits = |code, is_imported| {
        let variants = [
            ("A", ""),
            ("B", "(u8)"),
            ("C", ""),
            ("D", "(u8)"),
            ("E", "(i8)"),
        ];
        let variants = variants
            .map(|(name, fields)| (name.into(), fields.into()))
            .into();
        let mut case = crate::testing::Case::new(code).only("variant");
        case.request.declarations.enums = vec![Enum {
            name: "K".into(),
            variants,
            is_imported,
        }];
        case.edits()
    };
    assert_eq!(
        edits("g(K::A, m::K::C, K::B(1), K::E(1), K::B, A)", false),
        ["A → C", "C → A", "B → D"]
    );
    assert_eq!(
        edits("impl K { fn f() { g(Self::A, C, J::A) } }", true),
        ["A → C", "C → A"]
    );
}
