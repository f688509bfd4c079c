/// Wraps text in square brackets.
pub fn bracket(text: &str) -> String {
    format!("[{text}]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_text() {
        assert!(bracket("note").contains("note"));
    }
}
