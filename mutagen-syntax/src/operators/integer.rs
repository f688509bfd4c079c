use super::prelude::*;
use crate::model::site::Side;

pub const OPERATOR: Operator = Operator {
    name: "integer",
    family: "literals",
    planted: Planted::ByDefault,
    about: "an integer off by one, or zero",
    example: ("10", "11"),
    advice: "Add a case that tells `{site}` from `{replacement}` in this comparison.",
    find,
};

fn find(site: &Site) -> Vec<Mutation> {
    let Some(Lit::Int(literal)) = site.literal() else {
        return vec![];
    };
    let Ok(value) = literal.base10_parse::<u128>() else {
        return vec![];
    };
    let (op, is_right) = match site.role {
        Role::Operand(op, side) => (shape::symbol(&op), side == Side::Right),
        _ => Default::default(),
    };
    // The boundary mutant of `x < 10` already is `x < 11`, so this one goes the other way.
    let goes_down = if is_right {
        op == "<" || op == ">="
    } else {
        op == ">" || op == "<="
    };
    let neighbour = if value > 0 && (goes_down || is_at_a_limit(value)) {
        value - 1
    } else {
        value + 1
    };
    let may_be_zero = !(is_right && op.starts_with(['/', '%']));
    let mut values = vec![neighbour];
    values.extend((value != 0 && neighbour != 0 && may_be_zero).then_some(0));
    values
        .into_iter()
        .map(|new| Mutation::literal(edit!(literal => spell(new, literal))))
        .collect()
}

/// Whether one more may not fit the type, which the macro cannot know.
pub fn is_at_a_limit(value: u128) -> bool {
    [8, 16, 32, 64, 128]
        .into_iter()
        .map(|bits| u128::MAX >> (128 - bits))
        .any(|max| [max, max / 2, max / 2 + 1].contains(&value))
}

/// In the radix of the original, and with its suffix.
pub fn spell(value: u128, original: &syn::LitInt) -> String {
    let (text, suffix) = (original.to_string(), original.suffix());
    match text.get(..2) {
        Some("0x") if text.contains(char::is_uppercase) => format!("{value:#X}{suffix}"),
        Some("0x") => format!("{value:#x}{suffix}"),
        Some("0o") => format!("{value:#o}{suffix}"),
        Some("0b") => format!("{value:#b}{suffix}"),
        _ => format!("{value}{suffix}"),
    }
}

table! {
    "g(0, 1, 7u8)" => ["0 → 1", "1 → 2", "1 → 0", "7u8 → 8u8", "7u8 → 0u8"],
    "g(a < 1, a >= 1, 1 > a, 1 <= a)" => ["1 → 0", "1 → 0", "1 → 0", "1 → 0"],
    "g(a < 0, a > 5, 5 < a)" => ["0 → 1", "5 → 6", "5 → 0", "5 → 6", "5 → 0"],
    "g(a / 2, 2 % a)" => ["2 → 3", "2 → 3", "2 → 0"],
    "g(a % 0xFF, a % 0x7f, a % 128)" => ["0xFF → 0xFE", "0x7f → 0x7e", "128 → 127"],
    "g(a % 0o7, a % 0b1)" => ["0o7 → 0o10", "0b1 → 0b10"],
}
