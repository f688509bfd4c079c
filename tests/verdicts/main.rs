//! Verdicts can be trusted: every kind of test judges, nothing is killed falsely, no mutant does harm, nothing is lost.
#![cfg(target_os = "linux")]

mod containment;
mod false_kills;
mod fixture;
mod harm;
mod interruptions;
mod judges;
mod kernel;
mod marks;
mod real_suites;
mod refusals;
mod support;
mod unjudged;
