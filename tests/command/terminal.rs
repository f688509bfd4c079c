//! Help, completions, colour and pipes.

use crate::support::{boundary, list, shop};
use mutagen_tests::{Project, run};

#[test]
fn help_fits_a_screen_with_examples_and_help_all_has_the_rest() {
    let project = Project::empty();
    let help = project.mutagen("--help").exits(0).says("Examples:").stdout;
    assert!(
        help.lines().count() <= 40 && help.lines().all(|line| line.len() <= 100),
        "{help}"
    );
    project
        .mutagen("help all")
        .exits(0)
        .says("--shard")
        .says("--no-default-features")
        .says("--color");
    project.mutagen("help accept").exits(0).says("--prune");
    project.mutagen("--version").exits(0).says("mutagen");
}

#[test]
fn completions_know_the_commands_and_the_options_that_help_hides() {
    for shell in ["bash", "zsh", "fish"] {
        Project::empty()
            .mutagen(&format!("completions {shell}"))
            .exits(0)
            .says("replay")
            .says("shard");
    }
}

#[test]
fn the_color_option_outranks_no_color_and_a_pipe_gets_none() {
    let project = shop();
    list(&project, "--all --lib");
    let show = format!("show {}", boundary(&project).id);
    let is_coloured = |option: &str, variables: &[&str]| {
        let mut command = project.mutagen_command(&format!("{show} {option}"));
        command
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .envs(variables.iter().map(|name| (name, "1")));
        run(&mut command).exits(0).stdout.contains('\x1b')
    };
    assert!(!is_coloured("", &[]));
    assert!(is_coloured("", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_coloured("--color always", &["NO_COLOR"]));
    assert!(!is_coloured("--color never", &["CLICOLOR_FORCE"]));
}

#[test]
fn a_closed_pipe_is_quiet_and_changes_no_exit_code() {
    let project = shop();
    for (arguments, code) in [
        ("--help", 0),
        ("operators", 0),
        ("completions bash", 0),
        ("--all --lib", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let stderr = run(project.mutagen_command(arguments).stdout(writer))
            .exits(code)
            .stderr;
        assert!(
            !stderr.contains("panicked") && !stderr.contains("pipe"),
            "{stderr}"
        );
    }
    assert_eq!(boundary(&project).status, "Survived");
}

#[test]
fn the_settings_of_cargo_mutants_get_a_notice_that_they_are_not_read() {
    let project = shop();
    project.write(".cargo/mutants.toml", "exclude_globs = ['src/lib.rs']");
    // With no line to mutate, nothing is built.
    let ran = project
        .write("none.diff", "")
        .mutagen("--in-diff none.diff");
    ran.exits(0).says(".cargo/mutants.toml").says("not read");
}
