//! Verdicts can be trusted: every kind of test judges, nothing is killed falsely, no mutant does harm, nothing is lost.
#![cfg(target_os = "linux")]

mod containment;
mod false_kills;
mod fixture;
mod interruptions;
mod judges;
mod marks;
mod refusals;
mod support;
