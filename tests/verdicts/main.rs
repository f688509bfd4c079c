//! Verdicts can be trusted: every kind of test judges, nothing is killed falsely, no mutant does harm, nothing is lost.
// Much of the support is for the modules that need Linux.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod blame;
#[cfg(target_os = "linux")]
mod containment;
#[cfg(target_os = "linux")]
mod false_kills;
mod fixture;
#[cfg(target_os = "linux")]
mod harm;
#[cfg(target_os = "linux")]
mod interruptions;
mod judges;
#[cfg(target_os = "linux")]
mod kernel;
mod marks;
#[cfg(target_os = "linux")]
mod real_suites;
#[cfg(target_os = "linux")]
mod refusals;
mod support;
mod systems;
#[cfg(target_os = "linux")]
mod unjudged;
