//! The start and the end of a command's output.

/// This much is kept of the start, and at least as much of the end.
const KEPT: usize = 16 << 10;

#[derive(Default)]
pub struct Output {
    bytes: Vec<u8>,
    left_out: usize,
}

impl Output {
    /// Says whether the new bytes complete `text`.
    pub fn add(&mut self, bytes: &[u8], text: Option<&str>) -> bool {
        let from = self.bytes.len().saturating_sub(text.map_or(0, str::len));
        self.bytes.extend(bytes);
        let find = |text: &str| memchr::memmem::find(&self.bytes[from..], text.as_bytes());
        let is_found = text.and_then(find).is_some();
        if self.bytes.len() > 3 * KEPT {
            self.left_out += self.bytes.drain(KEPT..self.bytes.len() - KEPT).len();
        }
        is_found
    }

    pub fn is_cut(&self) -> bool {
        self.left_out > 0
    }

    pub fn into_text(mut self) -> String {
        if self.is_cut() {
            let mark = format!("\n[{} bytes left out]\n", self.left_out);
            self.bytes.splice(KEPT..KEPT, mark.into_bytes());
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_found_across_two_reads_and_a_flood_keeps_both_ends() {
        let mut output = Output::default();
        assert!(!output.add(b"first FAI", Some("FAILED")));
        assert!(output.add(b"LED", Some("FAILED")));
        output.add(&[b'x'; 4 * KEPT], None);
        output.add(b"last", None);
        let text = output.into_text();
        assert!(text.starts_with("first") && text.ends_with("last") && text.len() < 3 * KEPT);
        assert!(text.contains("bytes left out"));
    }
}
