// Rust source text: positions in it, and its colours.

const KEYWORDS = `as async await break const continue crate dyn else enum extern false fn for if impl in let loop match
  mod move mut pub ref return self static struct super trait true type unsafe use where while`.split(/\s+/);

/** Kinds of token, named as in the style sheet. The first pattern to match wins. */
const TOKENS = Object.entries({
  comment: /\/\/[^\n]*|\/\*/u,
  string: /[bc]?r(?<fence>#*)"[^]*?"\k<fence>|[bc]?"[^"\\]*(?:\\[^][^"\\]*)*"|b?'(?:[^'\\]|\\.[^'\n]*)'/u,
  number: /\d\w*(?:\.\d\w*)?/u,
  keyword: new RegExp(`(?:${KEYWORDS.join("|")})(?!\\p{XIDC})|'\\p{XIDC}+`, "u"),
  type: /\p{Lu}\p{XIDC}*|(?:[iu](?:8|16|32|64|128|size)|f32|f64|bool|char|str)(?!\p{XIDC})/u,
  call: /\p{XIDC}+(?=\(|![(\[{])/u,
  plain: /(?:r#)?\p{XIDC}+/u,
});
const TOKEN = new RegExp(TOKENS.map(([kind, pattern]) => `(?<${kind}>${pattern.source})`).join("|"), "gu");
const PLAIN = TOKENS.length - 1;

class Code {
  constructor(text) {
    this.text = text;
    this.lineStarts = [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1)];
    this.lineCount = this.lineStarts.length - (text.endsWith("\n") ? 1 : 0);
    /** For each UTF-16 unit of the text, an index into `TOKENS`. */
    this.kinds = new Uint8Array(text.length).fill(PLAIN);
    for (let match; (match = TOKEN.exec(text)); ) {
      if (match[0] === "/*") TOKEN.lastIndex = endOfComment(text, match.index);
      const { groups, index } = match;
      this.kinds.fill(TOKENS.findIndex(([kind]) => groups[kind]), index, TOKEN.lastIndex);
    }
  }

  lineStart(line) {
    return this.lineStarts[line - 1] ?? this.text.length;
  }

  lineEnd(line) {
    return line < this.lineStarts.length ? this.lineStarts[line] - 1 : this.text.length;
  }

  /** Columns count Unicode scalar values, and JavaScript's strings count UTF-16 units. */
  offset({ line, column }) {
    const end = this.lineEnd(line);
    let at = this.lineStart(line);
    for (let passed = 1; passed < column && at < end; passed++) at += this.text.codePointAt(at) > 0xffff ? 2 : 1;
    return at;
  }

  /** The text between two offsets, in colour. An offset within a character stands for that character's start. */
  coloured(from, to) {
    [from, to] = [from, to].map((at) => (this.text.codePointAt(at - 1) > 0xffff ? at - 1 : at));
    const fragment = new DocumentFragment();
    for (let start = from, end = from; start < to; start = end) {
      const kind = this.kinds[start];
      while (end < to && this.kinds[end] === kind) end++;
      const text = this.text.slice(start, end).replace(/\r|^\ufeff/g, "");
      fragment.append(kind === PLAIN ? text : element(`span.${TOKENS[kind][0]}`, text));
    }
    return fragment;
  }
}

/** Rust's block comments nest, which no pattern can follow. */
function endOfComment(text, start) {
  const delimiter = Object.assign(/\/\*|\*\//g, { lastIndex: start });
  for (let depth = 0, match; (match = delimiter.exec(text)); ) {
    depth += match[0] === "/*" ? 1 : -1;
    if (depth === 0) return delimiter.lastIndex;
  }
  return text.length;
}
