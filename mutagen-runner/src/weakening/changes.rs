//! What a change took from the tests, or altered in them. What it only added can weaken none, unless
//! it takes over a name.

use crate::build::tree::is_rust;
use crate::config::workspace::Workspace;
use crate::index::test_code::{self, Lines, TestCode, split_attributes};
use crate::index::tokens::{self, is, is_block, is_end};
use crate::index::{Index, SourceFile, on_deep_stack};
use crate::model::error::Result;
use crate::system::digest::digest;
use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use toml::Value;

/// Attributes that bear on no test's result.
const INERT: [&str; 6] = ["allow", "deny", "doc", "expect", "rustfmt", "warn"];
/// The parts of a manifest that say which tests there are, and what they check.
const CHOOSING: [&str; 9] = [
    "bin",
    "example",
    "features.default",
    "lib",
    "package.autotests",
    "profile",
    "test",
    "workspace.default-members",
    "workspace.members",
];

/// The content that each changed file had at the base, if it existed, by its path from the root.
pub type OldFiles = BTreeMap<String, Option<Vec<u8>>>;

/// Files and lines are those of the base.
#[derive(Debug, Default)]
pub struct TestChanges {
    pub code: BTreeMap<String, Lost>,
    /// The other files that a test may read.
    pub data: BTreeSet<String>,
    /// The directories, each with a final `/` or empty, whose manifests now choose other tests.
    pub packages: Vec<String>,
}

/// The test code of one file that is no longer as it was.
#[derive(Debug, Default, PartialEq)]
pub struct Lost {
    pub functions: Vec<Lines>,
    /// Anything else, such as a constant, a macro, or a macro's call.
    pub has_declarations: bool,
    /// Doc comments.
    pub examples: Vec<Lines>,
}

impl TestChanges {
    pub fn among(old_files: &OldFiles, workspace: &Workspace) -> Result<TestChanges> {
        let root = &workspace.root;
        let owners = old_files.keys().filter(|it| is_rust(it));
        let owners = BTreeSet::from_iter(owners.filter_map(|it| Some(&workspace.owner(it)?.id)));
        let owners =
            test_code::under_test(workspace.members()).filter(|it| owners.contains(&it.id));
        let product = test_code::product_files(root, owners)?;
        on_deep_stack(|| {
            let (mut changes, index) = (TestChanges::default(), Index::new(root));
            for (file, old) in old_files {
                let Some(old) = old else { continue };
                let old = String::from_utf8_lossy(old).replace("\r\n", "\n");
                let new = std::fs::read(root.join(file)).unwrap_or_default();
                let new = String::from_utf8_lossy(&new).replace("\r\n", "\n");
                if let Some(directory) = file.strip_suffix("Cargo.toml") {
                    changes
                        .packages
                        .extend(chooses_otherwise(&old, &new).then(|| directory.into()));
                } else if is_rust(file) {
                    // Only its path tells what a file was that has gone.
                    let was_module =
                        || file.split('/').any(|it| it == "src") && !file.contains("test");
                    let is_product =
                        product.contains(file) || !root.join(file).exists() && was_module();
                    changes.data.extend(lost_documents(file, &old, &new));
                    let lost = Lost::between(&old, &new, is_product);
                    if lost != Lost::default() {
                        // A test may compile it, as those of error messages do.
                        changes.data.extend((!is_product).then(|| file.clone()));
                        changes.code.insert(file.clone(), lost);
                    }
                } else if may_be_data(file, root, &index) {
                    changes.data.insert(file.clone());
                }
            }
            changes
        })
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_empty() && self.data.is_empty() && self.packages.is_empty()
    }
}

/// Documents and the settings of other tools count only if some code has their name.
fn may_be_data(file: &str, root: &Path, index: &Index) -> bool {
    let is_beside_manifest = root.join(file).with_file_name("Cargo.toml").exists();
    let name = file.rsplit('/').next().unwrap_or(file);
    let name = if name == "README.md" { "README" } else { name };
    let is_named =
        || (index.below(Path::new(""), &["rs"], &[]).iter()).any(|it| it.text().contains(name));
    !(is_beside_manifest || file.starts_with('.') || file.starts_with("docs/"))
        || name != "Cargo.lock" && is_named()
}

/// The files that a module no longer takes its documentation from. Their examples were tests.
fn lost_documents(file: &str, old: &str, new: &str) -> Vec<String> {
    let documents = |text: &str| -> BTreeSet<String> {
        let code = SourceFile::of(text).tokens().to_string().replace(' ', "");
        let rests = code.split("doc=include_str!(\"").skip(1);
        rests
            .filter_map(|it| Some(it.split_once('"')?.0.into()))
            .collect()
    };
    if !old.contains("include_str") {
        return Vec::new();
    }
    let from_root = |path: &String| {
        let path = crate::sandbox::normal(&Path::new(file).with_file_name(path));
        path.to_string_lossy().replace('\\', "/")
    };
    (documents(old).difference(&documents(new)).map(from_root)).collect()
}

fn chooses_otherwise(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|it| Value::Table(it.parse().unwrap_or_default()));
    CHOOSING.iter().any(|path| {
        let [old, new] = [&old, &new].map(|it| path.split('.').try_fold(it, |it, key| it.get(key)));
        let Some(Value::Array(new)) = new else {
            return old != new;
        };
        let old = old.and_then(Value::as_array).cloned().unwrap_or_default();
        let keys = ["test", "harness", "required-features"];
        let restricts = |it: &Value| keys.iter().any(|key| it.get(key).is_some());
        old.iter().any(|it| !new.contains(it))
            || new.iter().any(|it| !old.contains(it) && restricts(it))
    })
}

impl Lost {
    fn between(old: &str, new: &str, is_product: bool) -> Lost {
        let [old, new] = [old, new].map(SourceFile::of);
        let [old_tests, new_tests] = [&old, &new].map(TestCode::of);
        let [old_items, new_items] =
            [(&old, &old_tests), (&new, &new_tests)].map(|(file, tests)| {
                let mut items = Vec::new();
                add_items(file.tokens(), 0, &mut items);
                items.retain(|it| !is_product || tests.has_item_at(*it.lines.end()));
                items
            });
        let after = HashSet::<_>::from_iter(new_items.iter().map(|it| it.digest));

        let mut lost = Lost::default();
        for item in old_items.iter().filter(|it| !after.contains(&it.digest)) {
            match item.is_function {
                true => lost.functions.push(item.lines.clone()),
                false => lost.has_declarations = true,
            }
        }
        // A new item may take the place of a macro such as `assert`, or of the function under test.
        let defined = HashSet::<_>::from_iter(old_items.iter().flat_map(|it| &it.defines));
        let used = HashSet::<_>::from_iter(old_items.iter().flat_map(|it| &it.uses));
        let mut added = new_items.iter().flat_map(|it| &it.defines);
        lost.has_declarations |= added.any(|it| used.contains(it) && !defined.contains(it));
        let is_kept = |code: &String| new_tests.examples.iter().any(|(_, it)| it == code);
        let examples = old_tests.examples.iter().filter(|(_, code)| !is_kept(code));
        lost.examples = examples.map(|(lines, _)| lines.clone()).collect();
        lost
    }
}

struct Item {
    /// Of its tokens, and of the headings of the items that it is in.
    digest: u64,
    lines: Lines,
    is_function: bool,
    /// Its name, if it is a macro, a constant, or a function other than a test.
    defines: Option<String>,
    uses: Vec<String>,
}

fn add_items(code: TokenStream, scope: u64, items: &mut Vec<Item>) {
    let trees = Vec::from_iter(code);
    let (inner, trees) = split_attributes(&trees, true);
    let scope = digest((scope, text(inner, 3, &[])));
    for whole in trees.split_inclusive(is_end) {
        let (outer, own) = split_attributes(whole, false);
        let Some((last, head)) = own.split_last() else {
            continue;
        };
        let has = |word| head.iter().any(|it| is(it, word));
        let is_function = (0..own.len()).any(|at| tokens::function(&own[at..]).is_some());
        let is_test = tokens::names(&text(outer, 2, &[])).any(|it| it.ends_with("test"));
        let is_keyword = |it: &TokenTree| {
            ["fn", "const", "macro_rules"]
                .iter()
                .any(|word| is(it, word))
        };
        let mut rest = head.iter().skip_while(|it| !is_keyword(it));
        let name = rest.find(|it| matches!(it, TokenTree::Ident(_)) && !is_keyword(it));
        let mut add = |text: &str| {
            items.push(Item {
                digest: digest((scope, text)),
                lines: test_code::lines(whole),
                is_function,
                defines: name.filter(|_| !is_test).map(TokenTree::to_string),
                uses: tokens::names(text).map(String::from).collect(),
            })
        };
        match last {
            TokenTree::Group(body)
                if is_block(last) && !is_function && (has("mod") || has("impl")) =>
            {
                add_items(body.stream(), digest((scope, text(outer, 2, head))), items)
            }
            // To import one more name takes nothing away.
            _ if has("use") && !is_function => tokens::names(&text(outer, 2, own)).for_each(add),
            _ if head.is_empty() && is(last, ";") => {}
            _ => add(&text(outer, 2, own)),
        }
    }
}

/// Some attributes, each of `length` tokens, and some code. Layout and comments do not count.
fn text(attributes: &[TokenTree], length: usize, code: &[TokenTree]) -> String {
    let is_inert = |attribute: &&[TokenTree]| {
        let words = attribute[length - 1].to_string();
        tokens::names(&words)
            .next()
            .is_some_and(|it| INERT.contains(&it))
    };
    let attributes = attributes
        .chunks(length)
        .filter(|it| !is_inert(it))
        .flatten();
    TokenStream::from_iter(attributes.chain(code).cloned()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "/// Prose.\n/// ```\n/// assert!(f());\n/// ```\nfn f() -> bool { true }\n\
        #[cfg(test)]\nmod tests {\nuse super::{f, g};\nconst CASES: u8 = 9;\n\
        fn check() { assert!(f()) }\n#[test]\nfn t() { check() }\n}\n";

    /// The last line of each function that is lost, and what else is.
    fn lost(old: &str, new: &str) -> String {
        assert!(CODE.contains(old));
        let lost = Lost::between(CODE, &CODE.replacen(old, new, 1), true);
        let mut parts = Vec::from_iter(lost.functions.iter().map(|it| it.end().to_string()));
        parts.extend(lost.has_declarations.then(|| "declarations".into()));
        parts.extend(lost.examples.iter().map(|it| format!("example {it:?}")));
        parts.join(", ")
    }

    #[test]
    fn additions_comments_and_changes_to_the_product_take_nothing_from_the_tests() {
        for (old, new) in [
            ("true", "1 > 0"),
            ("Prose", "Other"),
            ("{f, g}", "{f, g, h}"),
            ("const", "fn helper() {} #[test] fn f() {} const"),
            (
                "#[test]",
                "#[test] fn new() {}\n/// Why.\n#[allow(unused)]\n#[test]",
            ),
            ("{ check() }", "{\n    // Why.\n    check()\n}"),
        ] {
            assert_eq!(lost(old, new), "", "{new}");
        }
    }

    #[test]
    fn each_way_to_weaken_a_test_is_seen() {
        assert_eq!(lost("{ assert!(f()) }", "{}"), "10");
        assert_eq!(lost("#[test]", "#[test] #[ignore]"), "12");
        assert_eq!(lost("#[test]\nfn t() { check() }", ""), "12");
        assert_eq!(lost("9", "1"), "declarations");
        assert_eq!(lost("use super", "use fake"), "declarations");
        assert_eq!(
            lost("const", "macro_rules! assert { () => {} }\nconst"),
            "declarations"
        );
        assert_eq!(
            lost("const", "fn f() -> bool { true }\nconst"),
            "declarations"
        );
        assert_eq!(lost("```\n", "```no_run\n"), "example 1..=4");
        assert_eq!(
            lost("cfg(test)", "cfg(all(test, windows))"),
            "10, 12, declarations"
        );
        assert_eq!(
            lost("tests {", "tests { #![cfg(any())]"),
            "10, 12, declarations"
        );
    }

    #[test]
    fn a_document_that_is_no_longer_included_is_lost() {
        let old = "#![doc = include_str!(\"../README.md\")]\nconst A: &str = include_str!(\"a\");";
        let lost = |new: &str| lost_documents("x/src/lib.rs", old, new);
        assert_eq!(lost(&format!("// {old}")), ["x/README.md"]);
        assert!(lost(old.lines().next().unwrap()).is_empty());
    }

    #[test]
    fn a_manifest_counts_if_it_may_choose_fewer_tests() {
        let old = "[package]\nversion = '1'\n[workspace]\nmembers = ['a']\n";
        let counts = |new: String| chooses_otherwise(old, &new);
        assert!(!counts(
            old.replace("'1'", "'2'").replace("'a'", "'a', 'b'")
        ));
        assert!(!counts(format!("{old}[[test]]\nname = 't'")));
        assert!(counts(format!("{old}[[test]]\nname = 't'\ntest = false")));
        assert!(counts(format!("{old}[lib]\ndoctest = false")));
        assert!(counts(old.replace("'a'", "")));
    }
}
