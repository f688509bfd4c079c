//! `try`.

use crate::support::{edit, git};
use mutagen_tests::Project;

const BUGGY: &str = "pub fn is_adult(age: u8) -> bool {
    age > 18
}
pub fn wait(mut turns: u8) {
    while std::hint::black_box(turns) > 0 {
        turns -= 1;
    }
}
#[test]
fn old() { assert!(is_adult(30)); wait(1) }
";

const CHECKING: &str = "Checking with no mutant";

fn patch(file: &str, old: &str, new: &str) -> String {
    format!("--- a/{file}\n+++ b/{file}\n@@ -2 +2 @@\n-{old}\n+{new}\n")
}

#[test]
fn a_revert_a_diff_and_a_replacement_are_judged_and_the_tree_stays_as_it_is() {
    let project = Project::library(BUGGY);
    project.write(".gitignore", "target\n*.diff\n");
    let commit = || ["add .", "commit --message next"].map(|it| git(&project, it));
    git(&project, "init");
    commit();
    edit(&project, "src/lib.rs", "age > 18", "age >= 18");
    let example = "/// ```\n/// assert!(subject::is_adult(18));\n/// ```\npub fn is_adult";
    edit(&project, "src/lib.rs", "pub fn is_adult", example);
    project.append(
        "src/lib.rs",
        "#[test]\nfn new() { assert!(is_adult(18), \"on the line\") }\n",
    );
    project.write("NEWS.md", "Fixed.\n");
    commit();
    project.append("src/lib.rs", "pub fn later() {}\n");
    commit();

    let ran = project.mutagen("try --revert HEAD~").exits(0);
    assert!(ran.stderr.contains(CHECKING), "{}", ran.stderr);
    assert!(!ran.stdout.contains("old (src/lib.rs)"), "{}", ran.stdout);
    ran.says("Left as they are: NEWS.md")
        .says("new (src/lib.rs) failed")
        .says("is_adult (line 1) failed");

    let ran = project.mutagen("try --at src/lib.rs:5 --old >= --new <");
    assert!(!ran.stderr.contains(CHECKING), "{}", ran.stderr);
    ran.exits(0).says("old (src/lib.rs) failed");

    let line = "    age >= 18";
    project
        .write("same.diff", patch("src/lib.rs", line, "    age > 17"))
        .write("typo.diff", patch("src/lib.rs", line, "    aeg > 17"))
        .write("stale.diff", patch("src/lib.rs", "absent", ""));
    let ran = project.mutagen("try --lib same.diff typo.diff stale.diff");
    ran.exits(1)
        .says("Survived same.diff")
        .says("cannot find value `aeg`")
        .says("does not match src/lib.rs");
    project.mutagen("try --lib same.diff").exits(2);
    let ran = project.mutagen("try --lib --timeout 300ms --at src/lib.rs:9 --old 1 --new 0");
    assert!(ran.stderr.contains(CHECKING), "{}", ran.stderr);
    ran.exits(0).says("old (src/lib.rs) was still running");
    assert_eq!(git(&project, "status --porcelain").stdout, "");

    project.append("src/lib.rs", "#[test] fn broken() { panic!() }");
    let ran = project.mutagen("try --lib same.diff");
    ran.exits(4)
        .says("broken (src/lib.rs) fails with no mutant");
}

#[test]
fn an_edit_to_what_a_build_script_reads_is_seen_and_then_forgotten() {
    let project = Project::library("#[test] fn limit() { assert_eq!(env!(\"LIMIT\"), \"7\") }");
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=limit.txt");
        println!("cargo::rustc-env=LIMIT={}", std::fs::read_to_string("limit.txt").unwrap());
    }"#;
    project.write("build.rs", script).write("limit.txt", "7");
    let ran = project.mutagen("try --lib --at limit.txt:1 --old 7 --new 8");
    ran.exits(0).says("limit (src/lib.rs) failed");
    let ran = project.mutagen("try --lib --at src/lib.rs:1 --old limit --new other");
    ran.exits(2);
}

#[test]
fn a_fix_that_moves_its_file_is_undone_and_a_pass_lasts_only_while_its_data_does() {
    let project = Project::library("pub mod before;\n");
    project
        .write(".gitignore", "target\n")
        .write("src/before.rs", BUGGY);
    let commit = || ["add .", "commit --message next"].map(|it| git(&project, it));
    git(&project, "init");
    commit();
    git(&project, "mv src/before.rs src/after.rs");
    project
        .write("src/lib.rs", "pub mod after;\n")
        .write("age.txt", "18");
    edit(&project, "src/after.rs", "age > 18", "age >= 18");
    let age = "std::fs::read_to_string(\"age.txt\").unwrap().parse().unwrap()";
    let test = format!("#[test]\nfn new() {{ assert!(is_adult({age})) }}\n");
    project.append("src/after.rs", &test);
    commit();
    let ran = project.mutagen("try --lib --revert HEAD");
    ran.exits(0).says("before::new (src/lib.rs) failed");

    // In a copy, cargo gives packages other ids.
    let mutant = || {
        let mut command = project.mutagen_command("try --lib --at src/after.rs:2 --old >= --new >");
        mutagen_tests::run(command.env("MUTAGEN_ISOLATION", "copy"))
    };
    mutant().exits(0).says(CHECKING);
    let ran = mutant().exits(0);
    assert!(!ran.stderr.contains(CHECKING), "{}", ran.stderr);
    project.write("age.txt", "17");
    mutant().exits(4);
}
