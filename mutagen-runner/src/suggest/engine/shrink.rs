//! Makes an input as short and as plain as it can be while it still shows something.

use super::protocol::{Input, Kind, Value};

/// Characters from the plainest on. Any other comes after these, by its code.
const PLAIN: &str = "abc10 xyzé中";
/// A text that cannot be cut below this length and so many marks has a form to keep to.
const SHORTEST_FORM: usize = 8;
const FEWEST_MARKS: usize = 2;
const MOST_SAMPLES: usize = 3;
const WIDEST_ITEM: usize = 3;

/// `holds` gives the input as the holes made it fit, if it still shows what it should.
pub fn shrink(
    mut input: Input,
    kinds: &[Kind],
    mut holds: impl FnMut(&Input) -> Option<Input>,
) -> Input {
    // Every change is to something simpler, so this ends.
    loop {
        let before = input.clone();
        for change in changes_to_all(&input, kinds) {
            let changed: Input = input.iter().zip(kinds).map(change).collect();
            if changed != input {
                input = holds(&changed).unwrap_or(input);
            }
        }
        while let Some(shorter) = without_an_item(&input, kinds)
            .into_iter()
            .find(|it| holds(it).as_ref() == Some(it))
        {
            input = shorter;
        }
        for (hole, kind) in kinds.iter().enumerate() {
            // After a success, the candidates before this one would mostly fail again.
            let mut next = 0;
            let mut candidates = simpler(*kind, &input[hole]);
            while let Some(candidate) = candidates.get(next) {
                let mut changes = replacements(&input, kinds, hole, candidate).into_iter();
                match changes.find(|changed| holds(changed).as_ref() == Some(changed)) {
                    Some(changed) => (candidates, input) = (simpler(*kind, candidate), changed),
                    None => next += 1,
                }
            }
        }
        if input == before {
            return filled(input, holds);
        }
    }
}

/// The input with an item less in one of its lists. A list is its length, and then like holes for
/// each item.
fn without_an_item(input: &Input, kinds: &[Kind]) -> Vec<Input> {
    let mut all = Vec::new();
    for (hole, kind) in kinds.iter().enumerate() {
        let Kind::Choice(most @ 2..) = *kind else {
            continue;
        };
        let (length, rest) = (input[hole].integer() as usize, &kinds[hole + 1..]);
        let is_width = |width: &usize| {
            let items = rest.get(..most as usize * width);
            items.is_some_and(|it| it.chunks(*width).all(|item| *item == it[..*width]))
        };
        let Some(width) = (1..=WIDEST_ITEM).find(is_width) else {
            continue;
        };
        for item in 1..length {
            let mut shorter = input.clone();
            shorter[hole] = Value::Integer(length as i128 - 1);
            shorter[hole + 1..][(item - 1) * width..length * width].rotate_left(width);
            all.push(shorter);
        }
    }
    all
}

/// The input with a new value in one hole, and before that in all that hold the same text or number.
fn replacements(input: &Input, kinds: &[Kind], hole: usize, new: &Value) -> Vec<Input> {
    let (mut together, mut alone) = (input.clone(), input.clone());
    alone[hole] = new.clone();
    for (other, value) in together.iter_mut().enumerate() {
        let can_be_twin = matches!(kinds[hole], Kind::Text | Kind::Integer);
        let is_twin = can_be_twin && kinds[other] == kinds[hole] && *value == input[hole];
        if is_twin || other == hole {
            *value = new.clone();
        }
    }
    let mut both = vec![together, alone];
    both.dedup();
    both
}

/// A reader takes an empty text to be the point of a test, so it stays only if it is.
fn filled(mut input: Input, mut holds: impl FnMut(&Input) -> Option<Input>) -> Input {
    let all = 0..input.len();
    for holes in [all.clone()].into_iter().chain(all.map(|it| it..it + 1)) {
        let mut changed = input.clone();
        for value in &mut changed[holes] {
            if *value == Value::Text(String::new()) {
                *value = Value::Text("a".into());
            }
        }
        if changed != input {
            input = holds(&changed).unwrap_or(input);
        }
    }
    input
}

/// A sample of the same form as the text, with as few as `holds` allows of the text's own words and
/// marks in their places. Failing that, the text.
pub fn towards_sample(
    text: &str,
    samples: &[String],
    mut holds: impl FnMut(&str) -> bool,
) -> String {
    let own = Vec::from_iter(text.chars());
    let class = |it: char| if it.is_alphanumeric() { 'a' } else { it };
    let has_form = own.iter().filter(|it| it.is_ascii_punctuation()).count() >= FEWEST_MARKS;
    let distance = |sample: &[char]| {
        let unlike = sample
            .iter()
            .zip(&own)
            .filter(|(a, b)| class(**a) != class(**b));
        unlike.count() + 2 * sample.len().abs_diff(own.len())
    };
    let mut near = Vec::from_iter(samples.iter().map(|it| Vec::from_iter(it.chars())));
    near.retain(|it| has_form && own.len() >= SHORTEST_FORM && distance(it) < own.len());
    near.sort_by_key(|it| distance(it));
    let mut best = None::<(usize, String)>;
    for sample in near.iter().take(MOST_SAMPLES) {
        // The sample's words and marks, and then its end, each with what the text has there.
        let (mut pairs, mut rest) = (Vec::new(), own.iter());
        for piece in sample.chunk_by(|a, b| {
            a.is_alphanumeric() && b.is_alphanumeric() && a.is_numeric() == b.is_numeric()
        }) {
            let other = String::from_iter(rest.by_ref().take(piece.len()));
            pairs.push([String::from_iter(piece), other]);
        }
        pairs.push([String::new(), rest.collect()]);
        let mixed = |kept: &[usize]| {
            let pairs = pairs.iter().enumerate();
            String::from_iter(pairs.map(|(at, it)| &*it[usize::from(kept.contains(&at))]))
        };
        let mut kept = Vec::from_iter((0..pairs.len()).filter(|it| pairs[*it][0] != pairs[*it][1]));
        // Words may depend on one another, as a date and its weekday do, so first they go all at once.
        let mut few = [vec![]].into_iter().chain(kept.iter().map(|it| vec![*it]));
        kept = few.find(|it| holds(&mixed(it))).unwrap_or(kept.clone());
        for at in (0..kept.len()).rev() {
            let fewer = [&kept[..at], &kept[at + 1..]].concat();
            if holds(&mixed(&fewer)) {
                kept = fewer;
            }
        }
        if best.as_ref().is_none_or(|it| kept.len() < it.0) {
            best = Some((kept.len(), mixed(&kept)));
        }
    }
    best.map_or(text.to_owned(), |it| it.1)
}

type Change = Box<dyn Fn((&Value, &Kind)) -> Value>;

/// Texts often matter by what they have in common, so a character must go from all at once.
fn changes_to_all(input: &Input, kinds: &[Kind]) -> Vec<Change> {
    let mut present: Vec<char> = input.iter().flat_map(|it| it.text().chars()).collect();
    present.sort_by_key(|&it| std::cmp::Reverse(oddness(it)));
    present.dedup();
    let has_bytes = kinds.contains(&Kind::Bytes);
    let mut changes: Vec<Change> = Vec::new();
    for old in present {
        let plainer = plainer(old).filter(|new| !has_bytes || new.is_ascii());
        for new in [None].into_iter().chain(plainer.map(Some)) {
            let replace = move |it| if it == old { new } else { Some(it) };
            changes.push(Box::new(move |(value, _)| match value {
                Value::Text(text) => Value::Text(text.chars().filter_map(replace).collect()),
                other => other.clone(),
            }));
        }
    }
    changes
}

fn oddness(character: char) -> u32 {
    match PLAIN.chars().position(|it| it == character) {
        Some(place) if character.is_ascii() => place as u32,
        _ if character.is_ascii_alphanumeric() => 100,
        _ if character.is_ascii_graphic() || character == '\n' => 200,
        Some(place) => 300 + place as u32,
        None => 400,
    }
}

fn plainer(old: char) -> impl Iterator<Item = char> {
    let plain = PLAIN.chars();
    plain.filter(move |&new| oddness(new) < oddness(old))
}

/// The simplest come first.
fn simpler(kind: Kind, value: &Value) -> Vec<Value> {
    match (kind, value) {
        (Kind::Char, _) => plainer(value.character())
            .map(|it| Value::Integer(u32::from(it).into()))
            .collect(),
        (Kind::Choice(_), Value::Integer(old)) => (0..*old).map(Value::Integer).collect(),
        (_, Value::Integer(old)) => smaller(*old).into_iter().map(Value::Integer).collect(),
        (_, Value::Float(old)) => {
            let size = |it: f64| (format!("{it:?}").len(), it.abs());
            let tenths = (old * 10.0).round() / 10.0;
            let all = [
                0.0,
                1.0,
                2.0,
                10.0,
                old.trunc(),
                (old / 2.0).trunc(),
                tenths,
            ]
            .into_iter();
            let all = all.filter(|new| new.is_finite() && size(*new) < size(*old));
            all.map(Value::Float).collect()
        }
        (_, Value::Text(old)) => shorter(old, kind).into_iter().map(Value::Text).collect(),
    }
}

/// Numbers with fewer digits, or rounder, or else lower.
fn smaller(old: i128) -> Vec<i128> {
    let size = |it: i128| {
        let digits = it.to_string();
        (digits.len(), digits.replace('0', "").len(), it.abs())
    };
    let powers = (1..38).map(|it| 10i128.pow(it));
    let powers = powers.take_while(|power| *power <= old.abs());
    let rounded = powers.flat_map(|power| [power, old / power * power, old - power]);
    let mut all: Vec<_> = (0..10)
        .chain([-old, old / 2, old / 10])
        .chain(rounded)
        .collect();
    all.retain(|new| size(*new) < size(old));
    all.sort_by_key(|new| size(*new));
    all.dedup();
    all
}

fn shorter(old: &str, kind: Kind) -> Vec<String> {
    let text: Vec<char> = old.chars().collect();
    let replaced = |start: usize, length: usize, new: Option<char>| {
        let rest = &text[text.len().min(start + length)..];
        text[..start].iter().chain(&new).chain(rest).collect()
    };
    let mut all: Vec<String> = Vec::new();
    let halves = std::iter::successors(Some(text.len()), |it| Some(it / 2));
    for length in halves.take_while(|length| *length > 4) {
        let starts = (0..text.len()).step_by(length / 2);
        all.extend(starts.map(|start| replaced(start, length, None)));
    }
    for length in (1..=4).rev() {
        let starts = 0..(text.len() + 1).saturating_sub(length);
        all.extend(starts.map(|start| replaced(start, length, None)));
    }
    for (at, old) in text.iter().enumerate() {
        let plainer = plainer(*old).filter(|new| kind == Kind::Text || new.is_ascii());
        all.extend(plainer.map(|new| replaced(at, 1, Some(new))));
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(input: &[Value], kinds: &[Kind], holds: impl Fn(&Input) -> bool) -> Input {
        shrink(input.to_vec(), kinds, |it| holds(it).then(|| it.clone()))
    }

    #[test]
    fn what_does_not_matter_goes_and_what_does_becomes_plain() {
        let input = [
            Value::Text("The qu\u{1b}ck, brown fox".into()),
            Value::Integer(987_654),
            Value::Integer(3),
        ];
        let kinds = [Kind::Text, Kind::Integer, Kind::Choice(3)];
        let holds = |it: &Input| it[0].text().find(',') > Some(1) && it[1].integer() > 250;
        let expected = [
            Value::Text("aa,".into()),
            Value::Integer(300),
            Value::Integer(0),
        ];
        let mut result = shrunk(&input, &kinds, holds);
        // The number is the nearest round one on its way down, which need not be the least.
        assert!([300, 400, 500, 600, 700, 800, 900].contains(&result[1].integer()));
        result[1] = Value::Integer(300);
        assert_eq!(result, expected);
    }

    #[test]
    fn a_long_text_differs_from_a_sample_only_where_that_matters() {
        let samples = ["hello, world", "2018-02-14T00:28:07Z"].map(String::from);
        let towards = |text, holds: fn(&str) -> bool| towards_sample(text, &samples, holds);
        let is_late = |it: &str| it.get(8..10) == Some("32");
        assert_eq!(
            towards("1111-01-32 11:11:11", is_late),
            "2018-02-32T00:28:07Z"
        );
        assert_eq!(
            towards("1111-01-32 11:11:11", |it| it.len() == 19),
            "2018-02-14T00:28:07"
        );
        assert_eq!(towards("1-1", |_| true), "1-1");
    }

    #[test]
    fn the_items_before_the_one_that_matters_leave_a_list() {
        let kinds = [Kind::Choice(3), Kind::Integer, Kind::Integer, Kind::Integer];
        let holds = |it: &Input| it[1..][..it[0].integer() as usize].contains(&Value::Integer(7));
        let input = [3, 1, 2, 7].map(Value::Integer);
        assert_eq!(
            shrunk(&input, &kinds, holds),
            [1, 7, 0, 0].map(Value::Integer)
        );
    }

    #[test]
    fn a_text_is_empty_only_if_that_matters() {
        let texts = |all: [&str; 2]| all.map(|it| Value::Text(it.into()));
        let holds = |it: &Input| it[1].text().is_empty();
        assert_eq!(
            shrunk(&texts(["nail", ""]), &[Kind::Text; 2], holds),
            texts(["a", ""])
        );
    }

    #[test]
    fn texts_that_must_stay_equal_shrink_together() {
        let text = |it: &str| vec![Value::Text(it.into()); 2];
        let holds = |it: &Input| it[0] == it[1] && !it[0].text().is_empty();
        assert_eq!(shrunk(&text("Ж?q"), &[Kind::Text; 2], holds), text("a"));
        assert_eq!(shrunk(&text("aaaa"), &[Kind::Text; 2], holds), text("a"));
    }
}
