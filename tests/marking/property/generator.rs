//! Random, well-typed functions, one a line.
//!
//! In a template, `$` and a [`Type`]'s letter stand for any expression of that type, and `#` and the letter for one
//! that is safe as an operand. `$S` is a statement, `$L` a statement inside a loop, and `$R` the function's result.

use fastrand::Rng;

const PARAMETERS: &str =
    "mut i: i32, mut u: u8, mut b: bool, mut x: f64, s: &str, mut o: Option<u8>, t: &Trace";

struct Type {
    letter: char,
    name: &'static str,
    leaves: &'static [&'static str],
    /// Each takes two of this type.
    operators: &'static [&'static str],
    templates: &'static [&'static str],
}

const TYPES: &[Type] = &[
    Type {
        letter: 'I',
        name: "i32",
        leaves: &["i", "i", "t.note(i)", "0", "1", "2", "7", "-3", "0x10"],
        operators: &["+", "-", "*", "+", "-", "/", "%", "&", "|", "^"],
        templates: &[
            "(-#I)",
            "(!#I)",
            "(#U as i32)",
            "i.min($I)",
            "i.abs()",
            "(#I << 2)",
            "(1..i).sum::<i32>()",
        ],
    },
    Type {
        letter: 'U',
        name: "u8",
        leaves: &[
            "u",
            "u",
            "t.note(u)",
            "t.hold(u).value",
            "v[0]",
            "1",
            "3",
            "b'0'",
        ],
        operators: &["+", "/", "%", "&", "|", "^"],
        templates: &[
            "(#U >> 1)",
            "(#B as u8)",
            "u.saturating_sub($U)",
            "o.unwrap_or($U)",
            "[$U, $U][1]",
        ],
    },
    Type {
        letter: 'B',
        name: "bool",
        leaves: &[
            "b",
            "b",
            "t.note(b)",
            "o.is_some()",
            "s.starts_with('a')",
            "true",
            "false",
        ],
        operators: &["&&", "||", "&&", "||", "&", "^"],
        templates: &[
            "(!#B)",
            "(#I < #I)",
            "(#I >= #I)",
            "(#U > #U)",
            "(#U == #U)",
            "(#F <= #F)",
            "(#T != s)",
            "(s < \"b\")",
            "matches!($U, 1..=4 if $B)",
            "v.iter().any(|&u| $B)",
        ],
    },
    Type {
        letter: 'F',
        name: "f64",
        leaves: &["x", "x", "t.note(x)", "0.5", "2.", "-1e1"],
        operators: &["+", "-", "*", "/"],
        templates: &["(-#F)", "(#I as f64)", "x.max($F)"],
    },
    Type {
        letter: 'T',
        name: "String",
        leaves: &["s.to_owned()", "s.trim().to_owned()", "String::from(\"é\")"],
        operators: &[],
        templates: &["format!(\"[{}] {s}\", $I)", "(#T + s)", "(#T + \"!\")"],
    },
    Type {
        letter: 'O',
        name: "Option<u8>",
        leaves: &["o", "v.first().copied()", "Some(u)"],
        operators: &[],
        templates: &[
            "Some($U)",
            "o.map(|u| $U)",
            "o.filter(|_| $B)",
            "u.checked_sub($U)",
        ],
    },
];

/// For any type, whose letter takes the place of the `?`.
const CHOICES: &[&str] = &[
    "(if $B { $? } else { $? })",
    "(match u { 0 => $?, 1 | 2 => $?, n if n > #U => $?, _ => $? })",
    "({ let i: i32 = $I; $? })",
    "(|u: u8| $?)(3)",
    // Only edition 2024 has these two.
    "(if let Some(u) = o && #B { $? } else { $? })",
    "(if let Some(u) = o && let 1..=9 = u % 16 { $? } else { $? })",
];

/// What each closure owns shows in when it is dropped.
const CLOSURES: &str = "let pair = t.pair(u); t.note((move || pair.value ^ u)()); \
    let held = t.hold(u); (move || { held.note(); })(); \
    t.note(b)";

// Every loop burns fuel in a macro, which no mutant can delete, so that each ends.
const STATEMENTS: &[&str] = &[
    "i += $I;",
    "i *= $I;",
    "u ^= $U;",
    "x -= $F;",
    "b = $B;",
    "o = $O;",
    "v[t.note(1)] |= $U;",
    "v.push($U);",
    "t.note($T);",
    "if $B { $S $S }",
    "if $B { $S } else { $S }",
    "if $B { return $R; }",
    "for k in 0..u % 4 { burn!(t); $L t.note(k); }",
    "while $B { burn!(t); $L if t.note(u) > 3 { break; } u += 1; }",
];

const IN_LOOPS: &[&str] = &["$S", "if $B { break; }", "if $B { continue; }"];

/// From the loosest to the tightest.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["+", "-"],
    &["*", "/", "%"],
];
const OPERAND: usize = PRECEDENCE.len();

pub fn closures(name: &str) -> String {
    format!("pub fn {name}({PARAMETERS}) -> bool {{ {CLOSURES} }}")
}

pub fn function(rng: &mut Rng, name: &str, edition: &str) -> String {
    let choices = &CHOICES[..CHOICES.len() - if edition == "2024" { 0 } else { 2 }];
    let result = rng.choice(TYPES).unwrap();
    let body = Generator {
        rng,
        result,
        choices,
    }
    .fill("$S $S t.note((i, u, b, x, o, &v)); $R", 3);
    format!(
        "pub fn {name}({PARAMETERS}) -> {} {{ let mut v = vec![u, 4]; {body} }}",
        result.name
    )
}

struct Generator<'a> {
    rng: &'a mut Rng,
    result: &'static Type,
    choices: &'static [&'static str],
}

impl Generator<'_> {
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let (mut code, mut characters) = (String::new(), template.chars());
        while let Some(character) = characters.next() {
            match character {
                '$' => code += &self.hole(characters.next().unwrap(), 0, depth),
                '#' => code += &self.hole(characters.next().unwrap(), OPERAND, depth),
                _ => code.push(character),
            }
        }
        code
    }

    fn fill_one_of(&mut self, templates: &[&str], depth: usize) -> String {
        let template = self.rng.choice(templates).unwrap();
        self.fill(template, depth.saturating_sub(1))
    }

    fn hole(&mut self, letter: char, precedence: usize, depth: usize) -> String {
        match letter {
            'S' => self.fill_one_of(STATEMENTS, depth),
            'L' => self.fill_one_of(IN_LOOPS, depth),
            'R' => self.expression(self.result, precedence, depth),
            _ => self.expression(
                TYPES.iter().find(|kind| kind.letter == letter).unwrap(),
                precedence,
                depth,
            ),
        }
    }

    /// Chains of operators get only the parentheses that they need, so that a swapped operator can regroup them.
    fn expression(&mut self, kind: &Type, precedence: usize, depth: usize) -> String {
        match self.rng.u8(..10) {
            _ if depth == 0 => self.fill_one_of(kind.leaves, depth),
            0 => {
                let choice = self
                    .rng
                    .choice(self.choices)
                    .unwrap()
                    .replace('?', &kind.letter.to_string());
                self.fill(&choice, depth - 1)
            }
            1..=5 if !kind.operators.is_empty() => {
                let operator = self.rng.choice(kind.operators).unwrap();
                let own = PRECEDENCE
                    .iter()
                    .position(|level| level.contains(operator))
                    .unwrap();
                let (left, right) = (
                    self.expression(kind, own, depth - 1),
                    self.expression(kind, own + 1, depth - 1),
                );
                if own < precedence {
                    format!("({left} {operator} {right})")
                } else {
                    format!("{left} {operator} {right}")
                }
            }
            _ => self.fill_one_of(kind.templates, depth),
        }
    }
}
