//! Counts and code, as they stand in a sentence.

mod events;
#[cfg(feature = "cli")]
pub mod spelling;

/// "1 test", "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Code on one line, cut to a length that fits in a sentence.
pub fn brief(code: &str) -> String {
    const LONGEST: usize = 60;
    let mut line = String::new();
    for part in code.lines() {
        // rustfmt breaks a chain of calls before each dot.
        let continues_chain = part.trim_start().starts_with('.');
        for (number, word) in part.split_whitespace().enumerate() {
            let is_joined = line.is_empty() || number == 0 && continues_chain;
            line.extend([if is_joined { "" } else { " " }, word]);
        }
    }
    // A backtick would end the code. In a literal, this means the same.
    let line = line.replace('`', "\\x60");
    let Some((at, _)) = line.char_indices().nth(LONGEST) else {
        return line;
    };
    let end = line[..at].rfind(' ').filter(|it| *it > at / 2);
    format!("{}…", &line[..end.map_or(at, |it| it + 1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_code_is_cut_after_sixty_characters() {
        assert_eq!(brief("a\n    + b"), "a + b");
        assert_eq!(brief("b'`'"), r"b'\x60'");
        assert!(brief(&"long_name + ".repeat(9)[1..]).ends_with("long_name + …"));
        assert_eq!(brief("a\n    .b() .. c"), "a.b() .. c");
        assert_eq!(brief(&"é".repeat(60)), "é".repeat(60));
        assert_eq!(brief(&"é".repeat(61)), "é".repeat(60) + "…");
    }
}
