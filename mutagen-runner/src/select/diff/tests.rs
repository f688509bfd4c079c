//! The diffs come from the real `git` and `diff`.

use super::Changes;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

const OLD: &str = "one\n\nthree\nfour\nfive\n";
const NEW: &str = "one\n\nTHREE\nfour\nfive\n";

struct Tree(TempDir);

impl Tree {
    fn new() -> Tree {
        Tree(TempDir::new().unwrap())
    }

    /// A repository in which each file was committed as `OLD`, on the branch `main`.
    fn repository(files: &[&str]) -> Tree {
        let tree = Tree::new();
        files.iter().for_each(|file| tree.write(file, OLD));
        tree.shell(
            "git init -qb main && git config user.name A && git config user.email a@example.com",
        );
        tree.commit();
        tree
    }

    fn commit(&self) {
        self.shell("git add -A && git commit -qm Change");
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    fn shell(&self, script: &str) -> Vec<u8> {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(self.0.path());
        let output = shell
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .output()
            .unwrap();
        assert!(
            output.stderr.is_empty(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// Reads what `script` prints as a diff.
    fn changes(&self, script: &str, workspace: &str) -> Changes {
        Changes::from_diff(&self.shell(script), "pr.diff", &self.path(workspace)).expect(script)
    }

    fn refusal(&self, script: &str, workspace: &str) -> String {
        Changes::from_diff(&self.shell(script), "pr.diff", &self.path(workspace))
            .expect_err(script)
            .to_string()
    }

    fn since(&self, reference: &str, workspace: &str) -> Result<Changes, String> {
        Changes::since(reference, &self.path(workspace)).map_err(|error| error.to_string())
    }
}

fn lines(changes: &Changes, file: &str) -> Vec<u32> {
    (1..=5)
        .filter(|&line| changes.touches(file, line..=line))
        .collect()
}

fn touched(changes: &Changes) -> Vec<String> {
    let files = changes.files();
    files
        .filter(|file| changes.touches(file, 1..=u32::MAX))
        .collect()
}

#[test]
fn every_form_of_gits_diff_gives_the_same_lines() {
    let files = [
        "src/lib.rs",
        "src/two words.rs",
        "src/größe.rs",
        "src/\"a\tb\".rs",
    ];
    let tree = Tree::repository(&files);
    files.iter().for_each(|file| tree.write(file, NEW));
    tree.commit();
    for script in [
        "git diff HEAD^",
        "git diff HEAD^ -U0",
        "git diff HEAD^ --no-prefix",
        "git diff HEAD^ --src-prefix=x/old/ --dst-prefix=x/new/",
        "git -c diff.mnemonicPrefix -c core.quotePath=false -c diff.suppressBlankEmpty diff HEAD^",
        "git show --stat --patch",
        "git format-patch -1 --stdout",
        r#"printf '\357\273\277'; git diff HEAD^ | awk '{ print $0 "\r" }'"#,
    ] {
        let changes = tree.changes(script, "");
        files
            .iter()
            .for_each(|file| assert_eq!(lines(&changes, file), [3], "{script}: {file}"));
    }
}

#[test]
fn plain_diffs_are_read_whatever_directories_they_compare() {
    let tree = Tree::new();
    for (side, text) in [("old", OLD), ("new", NEW), ("copy", NEW)] {
        tree.write(&format!("{side}/src/größe 1.rs"), text);
        tree.write(&format!("{side}/src/only_{side}.rs"), "one\n");
    }
    tree.shell("cp new/src/only_new.rs copy/src");
    for script in [
        "diff -ruN old new",
        "diff -ruN \"$PWD/old\" \"$PWD/new\"",
        "cd new && diff -ruN ../old .",
        "cd new && diff -rN -U0 ../old/src src",
        "git diff --no-index old new",
    ] {
        for changes in [tree.changes(script, "new"), tree.changes(script, "copy")] {
            assert_eq!(lines(&changes, "src/größe 1.rs"), [3], "{script}");
        }
    }
    assert_eq!(
        lines(&tree.changes("diff -ruN old new", "new"), "src/only_new.rs"),
        [1]
    );
    assert!(
        tree.refusal("diff -ru old new", "old")
            .contains("src/größe 1.rs:3")
    );
}

#[test]
fn a_deletion_touches_only_a_range_that_spans_it() {
    let tree = Tree::repository(&["lib.rs"]);
    tree.write("lib.rs", "\nthree\nfive\n");
    for changes in [
        tree.changes("git diff", ""),
        tree.changes("git diff -U0", ""),
    ] {
        let touched =
            [1..=2, 2..=2, 2..=3, 3..=3, 1..=3].map(|range| changes.touches("lib.rs", range));
        assert_eq!(touched, [false, false, true, false, true]);
    }
}

#[test]
fn only_changed_lines_of_rust_files_count() {
    let tree = Tree::repository(&["edited.rs", "mode.rs", "notes.txt"]);
    tree.write("gone.rs", "gone\n");
    tree.write("moved.rs", "moved\n");
    tree.commit();
    tree.shell("rm gone.rs edited.rs; mv moved.rs there.rs; chmod +x mode.rs; ln -s mode.rs link.rs; touch empty.rs");
    tree.write("re named.rs", NEW);
    tree.write("copied.rs", NEW);
    tree.write("new.rs", "a\nb\n");
    tree.write("notes.txt", b"caf\xe9\n");
    tree.write("logo.png", b"\0\x01");
    tree.commit();
    tree.write("notes.txt", "changed again");
    for changes in [
        tree.changes("git show -C", ""),
        tree.changes("git show -C --binary --no-prefix", ""),
    ] {
        let files = touched(&changes);
        assert_eq!(files, ["copied.rs", "new.rs", "re named.rs"]);
        assert_eq!(
            files
                .iter()
                .map(|file| lines(&changes, file))
                .collect::<Vec<_>>(),
            [vec![3], vec![1, 2], vec![3]]
        );
    }
}

#[test]
fn hunk_lines_may_look_like_headers() {
    let tree = Tree::repository(&["lib.rs"]);
    tree.write("lib.rs", "-- a/x.rs\nsame\nend");
    tree.commit();
    tree.write("lib.rs", "++ b/x.rs\nsame\n@@ -1 +1 @@\ndiff --cc x");
    assert_eq!(
        lines(&tree.changes("git diff -U0", ""), "lib.rs"),
        [1, 3, 4]
    );
}

#[test]
fn line_endings_and_byte_order_marks_need_not_agree() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let tree = Tree::new();
    for (file, text) in [("old", OLD), ("new", NEW)] {
        tree.write(&format!("unix/{file}.rs"), text);
        tree.write(&format!("windows/{file}.rs"), windows(text));
    }
    for made in ["unix", "windows"] {
        for filter in ["cat", r#"awk '{ print $0 "\r" }'"#] {
            for read in ["unix", "windows"] {
                let changes = tree.changes(
                    &format!("cd {made}; diff -u old.rs new.rs | {filter}"),
                    read,
                );
                assert_eq!(lines(&changes, "new.rs"), [3], "{made}, {filter}, {read}");
            }
        }
    }
}

#[test]
fn a_workspace_below_the_root_is_not_confused_with_files_outside_it() {
    let tree = Tree::repository(&["src/lib.rs", "other/src/lib.rs", "rust/src/lib.rs"]);
    tree.write("src/lib.rs", OLD.replace("one", "ONE"));
    tree.write("other/src/lib.rs", NEW);
    tree.write("rust/src/lib.rs", NEW);
    for script in ["git diff", "git diff rust", "git -C rust diff --relative"] {
        assert_eq!(
            lines(&tree.changes(script, "rust"), "src/lib.rs"),
            [3],
            "{script}"
        );
    }
    for script in ["git diff src", "git diff other"] {
        assert!(
            touched(&tree.changes(script, "rust")).is_empty(),
            "{script}"
        );
    }
    let stale = "git -C rust diff --relative; git checkout -q rust";
    assert!(tree.refusal(stale, "rust").contains("src/lib.rs:3"));
}

#[test]
fn a_directory_named_like_gits_prefix_is_not_taken_for_it() {
    let tree = Tree::repository(&["lib.rs", "b/lib.rs"]);
    tree.write("lib.rs", NEW);
    tree.write("b/lib.rs", NEW);
    for (script, expected) in [
        ("git diff lib.rs", [true, false]),
        ("git diff --no-prefix b", [false, true]),
    ] {
        let changes = tree.changes(script, "");
        assert_eq!(
            ["lib.rs", "b/lib.rs"].map(|file| changes.touches(file, 3..=3)),
            expected,
            "{script}"
        );
    }
}

#[test]
fn a_diff_with_no_text_changes_is_fine() {
    let tree = Tree::new();
    tree.write("old/logo.png", b"\0\x01");
    tree.write("new/logo.png", b"\0\x02");
    for script in ["true", "echo", "diff -ru old new"] {
        assert!(touched(&tree.changes(script, "new")).is_empty(), "{script}");
    }
}

#[test]
fn what_cannot_be_trusted_is_refused_with_its_cause() {
    let tree = Tree::repository(&["lib.rs"]);
    tree.write("lib.rs", NEW);
    for (script, cause) in [
        (
            "git diff -R",
            "pr.diff does not match the source at lib.rs:3",
        ),
        (
            "git diff | sed s/lib.rs/gone.rs/g",
            "cannot check pr.diff against gone.rs",
        ),
        ("git diff | head -n 8", "pr.diff:5: the diff is cut short"),
        ("git diff | head -n 4", "pr.diff:4: the diff ends before"),
        ("git diff | head -n 3", "pr.diff:3: the diff ends before"),
        (
            "git diff | head -n 8; git diff",
            "pr.diff:5: the diff is cut short",
        ),
        (
            "git diff | tail -n +5",
            "pr.diff:1: this hunk follows neither",
        ),
        (
            "git diff | sed s/+1,5/+x,5/",
            "pr.diff:5: the diff is cut short or damaged",
        ),
        (
            "git diff | sed s/+1,5/+4294967297,5/",
            "does not match the source",
        ),
        (
            "git diff; echo junk; git diff | tail -n +5",
            "pr.diff:13: this hunk follows neither",
        ),
        ("git diff --color", "colour codes"),
        ("git diff | tr '\\n' '\\r'", "not a unified diff"),
        ("git diff --stat", "not a unified diff"),
        (
            "git show HEAD:lib.rs | diff -c - lib.rs",
            "not a unified diff",
        ),
    ] {
        let refusal = tree.refusal(script, "");
        assert!(refusal.contains(cause), "{script}: {refusal}");
    }
    tree.shell("git checkout -qb side; git commit -qam Side; git checkout -q main; echo x >lib.rs; git commit -qam X");
    assert!(
        tree.refusal("git merge side >/dev/null; git diff", "")
            .contains("combined diff")
    );
}

#[test]
fn since_compares_the_working_tree_with_the_merge_base_whatever_the_settings() {
    let tree = Tree::repository(&[
        "lib.rs",
        "rust/lib.rs",
        "rust/src/größe 1.rs",
        "rust/theirs.rs",
    ]);
    tree.shell("git branch work");
    tree.write("rust/theirs.rs", NEW);
    tree.commit();
    tree.shell("git checkout -q work");
    tree.write("rust/lib.rs", NEW);
    tree.commit();
    tree.write("lib.rs", "outside\n");
    tree.write("rust/src/größe 1.rs", NEW);
    tree.write("rust/src/un tracked.rs", OLD);
    tree.write("rust/ignored.rs", OLD);
    tree.write(".gitignore", "ignored.rs");
    tree.write(".gitattributes", "*.rs -diff");
    for setting in [
        "color.ui always",
        "diff.external false",
        "diff.noprefix true",
        "diff.relative true",
    ] {
        tree.shell(&format!("git config {setting}"));
    }
    let index = tree.shell("touch -t 200001010000 rust/theirs.rs; cat .git/index");

    let changes = tree.since("main", "rust").unwrap();
    assert_eq!(lines(&changes, "lib.rs"), [3]);
    assert_eq!(lines(&changes, "src/größe 1.rs"), [3]);
    assert_eq!(lines(&changes, "src/un tracked.rs"), [1, 2, 3, 4, 5]);
    assert!(!changes.touches("theirs.rs", 1..=5) && !changes.touches("ignored.rs", 1..=5));
    assert_eq!(tree.shell("cat .git/index"), index);
}

#[test]
fn since_says_why_there_is_no_merge_base() {
    let tree = Tree::repository(&["lib.rs"]);
    for reference in ["missing", "--all"] {
        let error = tree.since(reference, "").unwrap_err();
        assert!(
            error.contains(&format!("since `{reference}`")) && !error.contains("shallow"),
            "{error}"
        );
    }
    tree.shell("git branch old; git commit -q --allow-empty -m Later");
    tree.shell("git clone -q --depth 1 --no-single-branch \"file://$PWD\" clone");
    let error = tree.since("origin/old", "clone").unwrap_err();
    assert!(
        error.contains("no commit in common") && error.contains("--unshallow"),
        "{error}"
    );
}

#[test]
fn the_old_side_of_an_edited_or_deleted_file_is_rebuilt_from_the_diff() {
    let files = ["edited.rs", "gone.rs", "topless.rs"];
    let tree = Tree::repository(&files);
    tree.write("edited.rs", "zero\none\n\nTHREE\nfour\n");
    tree.write("topless.rs", &OLD[4..]);
    tree.shell("rm gone.rs");
    for changes in [
        tree.since("main", "").unwrap(),
        tree.changes("git diff", ""),
    ] {
        assert_eq!(files.map(|file| changes.old_text(file)), [Some(OLD); 3]);
    }
}

#[test]
fn a_new_file_is_found_under_any_prefix() {
    let tree = Tree::repository(&["src/lib.rs"]);
    tree.write("src/lib.rs", NEW);
    tree.write("b/new.rs", "new\n");
    tree.shell("git add -A");
    for script in [
        "git diff HEAD",
        "git diff HEAD --no-prefix",
        "git -c diff.mnemonicPrefix diff HEAD",
    ] {
        assert_eq!(
            touched(&tree.changes(script, "")),
            ["b/new.rs", "src/lib.rs"],
            "{script}"
        );
    }
}

#[test]
fn a_rust_file_that_is_shown_as_binary_counts_whole() {
    let tree = Tree::repository(&["rust/größe 1.rs", "rust/gone.rs", "outside.rs"]);
    tree.write(".gitattributes", "*.rs -diff");
    tree.write("rust/größe 1.rs", NEW);
    tree.write("outside.rs", NEW);
    tree.shell("rm rust/gone.rs");
    for script in [
        "git diff",
        "git diff --binary",
        "echo 'Binary files old/größe 1.rs and new/größe 1.rs differ'",
    ] {
        let changes = tree.changes(script, "rust");
        assert_eq!(touched(&changes), ["größe 1.rs"], "{script}");
        assert_eq!(lines(&changes, "größe 1.rs"), [1, 2, 3, 4, 5], "{script}");
    }
    let refusal = tree.refusal("git diff outside.rs; rm outside.rs", "");
    assert!(
        refusal.contains("cannot check pr.diff against outside.rs"),
        "{refusal}"
    );
}

/// `in ner` is a submodule, and `deep` is one of that.
fn nested_repositories() -> Tree {
    let tree = Tree::repository(&["lib.rs"]);
    for file in ["in ner/a.rs", "in ner/same.rs", "in ner/deep/b.rs"] {
        tree.write(file, OLD);
    }
    tree.shell("git init -q 'in ner/deep'; git init -q 'in ner'");
    commit_all(&tree);
    tree
}

fn commit_all(tree: &Tree) {
    tree.shell(
        "for it in 'in ner/deep' 'in ner' .; do git -C \"$it\" add -A 2>/dev/null; \
         git -C \"$it\" -c user.name=A -c user.email=a@example.com commit -qm Change; done",
    );
}

/// The changes since a commit, by every way to ask for them.
fn every_way(tree: &Tree, base: &str) -> Vec<Changes> {
    let piped = |form| tree.changes(&format!("git -c diff.submodule={form} diff {base}"), "");
    let mut all = Vec::from(["short", "log", "diff"].map(piped));
    all.push(tree.since(base, "").unwrap());
    all
}

#[test]
fn a_submodules_lines_count_whether_it_is_dirty_bumped_or_nested() {
    let tree = nested_repositories();
    let files = ["in ner/a.rs", "in ner/deep/b.rs"];
    files.iter().for_each(|file| tree.write(file, NEW));
    let dirty = every_way(&tree, "HEAD");
    commit_all(&tree);
    for changes in dirty.iter().chain(&every_way(&tree, "HEAD^")) {
        assert_eq!(touched(changes), files);
        assert_eq!(files.map(|file| lines(changes, file)), [[3], [3]]);
        assert_eq!(files.map(|file| changes.old_text(file)), [Some(OLD); 2]);
    }
    tree.write("in ner/deep/c.rs", OLD);
    tree.shell("git config diff.ignoreSubmodules all");
    assert_eq!(
        touched(&tree.since("HEAD", "").unwrap()),
        ["in ner/deep/c.rs"]
    );
}

#[test]
fn a_submodule_counts_whole_if_it_is_new_or_lacks_its_old_commit() {
    let tree = nested_repositories();
    let all = ["in ner/a.rs", "in ner/deep/b.rs", "in ner/same.rs"];
    for changes in every_way(&tree, "HEAD^") {
        assert_eq!(touched(&changes), all);
    }
    let unknown = "echo 'Submodule in ner 1234567...'$(git -C 'in ner' rev-parse HEAD)' (commits not present)'";
    assert_eq!(touched(&tree.changes(unknown, "")), all);
    tree.shell("git rm -q --cached 'in ner' 2>/dev/null");
    assert_eq!(touched(&tree.since("HEAD", "").unwrap()), all);
}

#[test]
fn a_diff_is_refused_if_its_submodule_is_elsewhere_or_missing() {
    let tree = nested_repositories();
    tree.write("in ner/a.rs", NEW);
    commit_all(&tree);
    let refusal = tree.refusal("git show; git -C 'in ner' checkout -q HEAD^", "");
    assert!(
        refusal.contains("the submodule in ner, which is not at"),
        "{refusal}"
    );
    let refusal = tree.refusal("git show --submodule=log; rm -rf 'in ner'", "");
    assert!(
        refusal.contains("cannot check pr.diff against in ner"),
        "{refusal}"
    );
}

#[test]
fn a_submodule_is_found_from_a_workspace_below_the_root_and_may_be_deleted() {
    let tree = nested_repositories();
    tree.shell("mkdir rust; mv 'in ner' rust; git add -A 2>/dev/null; git commit -qm Move");
    tree.write("rust/in ner/a.rs", NEW);
    for changes in [
        tree.changes("git diff", "rust"),
        tree.since("HEAD", "rust").unwrap(),
    ] {
        assert_eq!(touched(&changes), ["in ner/a.rs"]);
    }
    tree.shell("rm -rf 'rust/in ner'");
    assert!(
        every_way(&tree, "HEAD")
            .iter()
            .all(|it| touched(it).is_empty())
    );
}
