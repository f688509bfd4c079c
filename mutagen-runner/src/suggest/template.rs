//! A template: a call as a test would write it, with holes in place of its literals.
//!
//! It has two spellings. Its draft reads the holes at run time, and is compiled once for the search.
//! With an input in the holes, it is the code of a test. Both number the holes in one order.

use super::engine::literal::{byte_string, grouped};
use super::engine::protocol::{Input, Kind, LARGEST_SIZE, Rank, Role, SUBJECT, Value};
use std::collections::BTreeSet;
use std::ops::Add;

/// The name of the draft's `Holes`.
pub const HOLES: &str = "__holes";

#[derive(Clone, Debug, Default)]
pub struct Code(pub Vec<Piece>);

#[derive(Clone, Debug)]
pub enum Piece {
    Text(String),
    Literal(Literal, Value),
    /// One of these expressions, and at first the one with this index.
    Choice(Vec<Code>, usize),
    /// Some items, written between these two texts. In a draft it is a `Vec`.
    List(Code, [&'static str; 2]),
    /// A value, and a method call on it that may be left out.
    Step(Code, Code),
    /// As a step, but the method takes and gives `&mut self`.
    Setting(Code, Code),
    /// An array of any length, with this in each place. In a draft it is a `Vec`.
    Buffer(String),
    /// A statement that may be left out.
    Optional(Code),
}

#[derive(Clone, Debug)]
pub enum Literal {
    Text,
    Bytes,
    Char,
    Byte,
    /// With its suffix, if any.
    Integer(String),
    Float(String),
}

const LONGEST_LIST: usize = 5;
const LONGEST_BUFFER: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Template {
    /// The index of the module that its test would go in.
    pub home: usize,
    /// Statements, each with a line break after it.
    pub setup: Code,
    /// The expression whose value is asserted.
    pub subject: Code,
    /// The subject needs parentheses before a method call.
    pub is_compound: bool,
    /// In a sequence, the methods that it calls, to name the test by.
    pub name: String,
    pub rank: Rank,
    /// The `cfg` attributes that its test needs.
    pub conditions: Vec<String>,
    /// If it awaits, the attribute of its test, such as `#[tokio::test]`.
    pub runtime: Option<String>,
    /// The indices of the package's functions that it calls, where more than their names is known.
    pub methods: Option<Vec<usize>>,
    pub role: Role,
    /// In a sequence, the name and the type of the value that it works on.
    pub variable: Option<(String, String)>,
    /// It needs that variable to be `mut`.
    pub changes: bool,
    /// The subject has no value, so only its panic can be pinned.
    pub is_statement: bool,
    pub may_panic: bool,
    pub is_plain: bool,
    /// Its last method, if that shows how the value is laid out. It is then a test of that alone.
    pub layout: Option<String>,
    /// The path of each trait that it may need, and the text that shows that it does.
    pub imports: BTreeSet<(String, String)>,
}

/// A template as the search compiles it.
pub struct Draft {
    pub setup: String,
    pub subject: String,
    pub kinds: Vec<Kind>,
    pub seed: Input,
}

impl From<&str> for Code {
    fn from(text: &str) -> Code {
        Piece::Text(text.to_owned()).into()
    }
}

impl From<String> for Code {
    fn from(text: String) -> Code {
        Piece::Text(text).into()
    }
}

impl From<Piece> for Code {
    fn from(piece: Piece) -> Code {
        Code(vec![piece])
    }
}

impl<T: Into<Code>> Add<T> for Code {
    type Output = Code;

    fn add(mut self, more: T) -> Code {
        self.0.extend(more.into().0);
        self
    }
}

impl Code {
    pub fn choice(mut options: Vec<Code>) -> Option<Code> {
        match options.len() {
            0 | 1 => options.pop(),
            _ => Some(Piece::Choice(options, 0).into()),
        }
    }

    pub fn truth(seed: bool) -> Code {
        Piece::Choice(vec!["false".into(), "true".into()], seed.into()).into()
    }

    pub fn arguments(all: impl IntoIterator<Item = Code>) -> Code {
        Code::from("(") + Code::list(all) + ")"
    }

    /// With commas between.
    pub fn list(all: impl IntoIterator<Item = Code>) -> Code {
        let mut code = Code::default();
        for (index, argument) in all.into_iter().enumerate() {
            code = code + if index == 0 { "" } else { ", " } + argument;
        }
        code
    }

    /// All of it, if it has no hole.
    pub fn text(&self) -> Option<&str> {
        match &self.0[..] {
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn is_borrowed(&self) -> bool {
        matches!(self.0.first(), Some(Piece::Text(it)) if it.starts_with('&'))
    }

    pub fn unborrowed(mut self) -> Code {
        if self.is_borrowed() {
            self.0.remove(0);
        }
        self
    }

    pub fn holes(&self) -> usize {
        let mut holes = Vec::new();
        self.draft(&mut holes);
        holes.len()
    }

    /// Adds the kind and the seed of each hole.
    fn draft(&self, holes: &mut Vec<(Kind, Value)>) -> String {
        self.0.iter().map(|piece| piece.draft(holes)).collect()
    }

    fn written(&self, values: &mut std::slice::Iter<Value>) -> String {
        self.0.iter().map(|piece| piece.written(values)).collect()
    }
}

impl Piece {
    fn draft(&self, holes: &mut Vec<(Kind, Value)>) -> String {
        let hole = holes.len();
        let mut choice = |last: usize, seed: usize| {
            holes.push((Kind::Choice(last as u64), Value::Integer(seed as i128)));
            format!("{HOLES}.choice({hole})")
        };
        match self {
            Piece::Text(text) => text.clone(),
            Piece::Literal(literal, seed) => {
                let (kind, call) = match literal {
                    Literal::Text => (Kind::Text, format!("text({hole})")),
                    Literal::Bytes => (Kind::Bytes, format!("bytes({hole})")),
                    Literal::Char => (Kind::Char, format!("character({hole})")),
                    Literal::Byte => (Kind::Char, format!("byte({hole})")),
                    Literal::Integer(end) => (Kind::Integer, format!("number({hole}, 0{end})")),
                    Literal::Float(end) => (Kind::Float, format!("number({hole}, 0.0{end})")),
                };
                holes.push((kind, seed.clone()));
                format!("{HOLES}.{call}")
            }
            Piece::Choice(options, seed) => {
                let mut text = format!("(match {} {{", choice(options.len() - 1, *seed));
                for (index, option) in options.iter().enumerate() {
                    text += &format!("{index} => {}, ", option.draft(holes));
                }
                text + "_ => unreachable!() })"
            }
            Piece::List(item, [open, _]) => {
                choice(LONGEST_LIST, 2);
                let items = [(); LONGEST_LIST].map(|()| format!("&|| {}", item.draft(holes)));
                let list = format!("{HOLES}.list({hole}, [{}])", items.join(", "));
                match open.starts_with('&') {
                    true => format!("&{list}[..]"),
                    false => list,
                }
            }
            Piece::Step(value, call) => {
                let taken = choice(1, 0);
                let (value, call) = (value.draft(holes), call.draft(holes));
                format!(
                    "(match ({value}, {taken}) {{ (__it, 0) => __it, (__it, _) => __it{call} }})"
                )
            }
            Piece::Setting(value, call) => {
                let taken = choice(1, 0);
                let (value, call) = (value.draft(holes), call.draft(holes));
                format!("({{ let mut __it = {value}; if {taken} == 1 {{ __it{call}; }} __it }})")
            }
            Piece::Buffer(item) => {
                choice(LONGEST_BUFFER, 8);
                format!("{HOLES}.buffer({hole}, {item})")
            }
            Piece::Optional(statement) => {
                let taken = choice(1, 1);
                format!("if {taken} == 1 {{ {} }}\n", statement.draft(holes))
            }
        }
    }

    fn written(&self, values: &mut std::slice::Iter<Value>) -> String {
        if let Piece::Text(text) = self {
            return text.clone();
        }
        let value = values.next().expect("an input has a value for each hole");
        let chosen = value.integer() as usize;
        // What is left out is written too, since that passes over its holes.
        let mut write = |code: &Code| code.written(values);
        match self {
            Piece::Text(_) => unreachable!("it has no hole"),
            Piece::Literal(literal, _) => literal.written(value),
            Piece::Choice(options, _) => Vec::from_iter(options.iter().map(write)).remove(chosen),
            Piece::List(item, [open, close]) => {
                // Byte strings of different lengths are of different types.
                let is_bytes = matches!(item.0[..], [Piece::Literal(Literal::Bytes, _)]);
                let as_slice = |it| if is_bytes { format!("&{it}[..]") } else { it };
                let items = [(); LONGEST_LIST].map(|()| as_slice(write(item)));
                format!("{open}{}{close}", items[..chosen].join(", "))
            }
            Piece::Step(value, call) | Piece::Setting(value, call) => {
                write(value) + &write(call).repeat(chosen)
            }
            Piece::Buffer(item) => format!("[{item}; {chosen}]"),
            Piece::Optional(statement) => (write(statement) + "\n").repeat(chosen),
        }
    }
}

impl Literal {
    fn written(&self, value: &Value) -> String {
        match self {
            Literal::Text => format!("{:?}", value.text()),
            Literal::Bytes => byte_string(&value.bytes()),
            Literal::Char => format!("{:?}", value.character()),
            Literal::Byte => format!("b'{}'", (value.integer() as u8).escape_ascii()),
            Literal::Integer(_) if value.integer() == LARGEST_SIZE => "usize::MAX".into(),
            Literal::Integer(suffix) => grouped(value.integer()) + suffix,
            Literal::Float(suffix) => format!("{:?}{suffix}", value.float()),
        }
    }
}

impl Template {
    /// Whether it is a look at all that the value holds, which says the most of what a change did.
    pub fn shows_contents(&self) -> bool {
        let is_named_so =
            ["iter", "into_iter", "deref", "as_slice", "as_str"].contains(&&*self.name);
        is_named_so && matches!(self.role, Role::Look(_))
    }

    pub fn draft(&self) -> Draft {
        let mut holes = Vec::new();
        let (setup, subject) = (self.setup.draft(&mut holes), self.subject.draft(&mut holes));
        let (kinds, seed) = holes.into_iter().unzip();
        Draft {
            setup,
            subject,
            kinds,
            seed,
        }
    }

    /// The statements, and then `last` with the subject in place of [`SUBJECT`].
    pub fn written(&self, input: &[Value], last: &str) -> String {
        let values = &mut input.iter();
        let (setup, subject) = (self.setup.written(values), self.subject.written(values));
        let (before, after) = last.split_once(SUBJECT).unwrap_or((last, ""));
        let stands_alone = !before.ends_with('!') && !after.starts_with(['.', ' ', '[']);
        // A method call dereferences by itself.
        if let Some(value) = subject
            .strip_prefix("&*")
            .filter(|_| after.starts_with('.'))
        {
            return format!("{setup}{before}{value}{after}");
        }
        match self.is_compound && !stands_alone {
            true => format!("{setup}{before}({subject}){after}"),
            false => format!("{setup}{before}{subject}{after}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_of_a_test_still_takes_its_values() {
        let number = || {
            Code::from(Piece::Literal(
                Literal::Integer("".into()),
                Value::Integer(7),
            ))
        };
        let template = Template {
            setup: Piece::Optional(number() + ";").into(),
            subject: Code::from(Piece::Step(
                "new()".into(),
                Code::from(".a(") + number() + ")",
            )) + " == "
                + Piece::List(number(), ["vec![", "]"]),
            is_compound: true,
            ..Template::default()
        };
        let last = format!("assert!(!{SUBJECT});");
        let written = |input: [i128; 10]| template.written(&input.map(Value::Integer), &last);
        assert_eq!(
            template.written(&template.draft().seed, SUBJECT),
            "7;\nnew() == vec![7, 7]"
        );
        assert_eq!(
            written([0, 1, 1, 2, 1, 3, 4, 5, 6, 7]),
            "assert!(!(new().a(2) == vec![3]));"
        );
    }
}
