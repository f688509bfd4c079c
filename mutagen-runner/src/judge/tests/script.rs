//! An executor that starts nothing. Each test is a function that says how one of its runs goes.

use crate::judge::appraisal::Appraisal;
use crate::judge::executor::{Execution, Executor, Invocation, Mode, Refusal};
use crate::judge::facts::{Fact, Facts, Trace};
use crate::judge::options::Options;
use crate::judge::record::Record;
use crate::judge::suite::Suite;
use crate::judge::test::Needs;
use crate::judge::{self, Activation, Client, Completion, Effort, Origin, Task, Work};
use crate::model::error::{Error, Result};
use crate::model::event::{Event, Observer};
use crate::model::listing::{Evidence, Subject};
use crate::model::mutant::{Mutant, MutantId};
use crate::model::source::{Location, Position};
use crate::model::verdict::{Status, Verdict};
use crate::model::weakness::Weakness;
use crate::system::process::Ending;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// One run of one test, as the test sees it.
#[derive(Clone, Debug)]
pub struct Call {
    pub test: &'static str,
    pub mutant: Option<String>,
    pub is_recording: bool,
    /// How often the test has run before, and how often with a mutant.
    pub runs: usize,
    pub trials: usize,
    /// The tests that ran before it in this process.
    pub after: Vec<&'static str>,
    /// It is part of a binary that runs whole.
    pub is_whole: bool,
    pub needs: Needs,
    pub clock: Option<Duration>,
    pub patience: Option<Duration>,
    pub budget: Option<u64>,
    pub deadlock_after: Option<Duration>,
    pub stops_early: bool,
}

impl Call {
    pub fn has(&self, mutant: &str) -> bool {
        self.mutant.as_deref() == Some(mutant)
    }
}

/// How that run goes.
pub struct Step {
    pub ending: Ending,
    pub time: Duration,
    /// The ids of the mutants that it reaches, and of those among them whose value is the same.
    pub reaches: &'static str,
    pub same: &'static str,
    pub events: &'static str,
    pub prints: String,
    pub refused: Option<&'static str>,
    pub writes: bool,
    pub is_exposed: bool,
}

/// A pass that reaches these mutants. Each id is one character.
pub fn reach(reaches: &'static str) -> Step {
    Step {
        ending: Ending::Passed,
        time: ms(1),
        reaches,
        same: "",
        events: "",
        prints: String::new(),
        refused: None,
        writes: false,
        is_exposed: false,
    }
}

impl Step {
    pub fn ends_if(self, condition: bool, ending: Ending) -> Step {
        if condition {
            Step { ending, ..self }
        } else {
            self
        }
    }

    pub fn fails_if(self, condition: bool) -> Step {
        self.ends_if(condition, Ending::Failed)
    }

    pub fn taking(self, time: Duration) -> Step {
        Step { time, ..self }
    }
}

type Behaviour = Box<dyn Fn(&Call) -> Step + Sync>;

/// A project with one test binary, named `lib`.
pub struct Script {
    mutants: &'static str,
    tests: Vec<(&'static str, Behaviour)>,
    pub suite: Suite,
    pub options: Options,
    pub activation: Activation,
    pub evidence: Evidence,
    /// Every mutant is in this function, or else each in its own.
    pub function: Option<&'static str>,
    pub patience: Option<Work>,
    /// What earlier runs kept.
    pub known: Vec<Fact>,
    pub prepared: Option<(Status, String)>,
    pub uses_statics: bool,
    pub passes_plainly: Option<bool>,
    pub shares_files: bool,
    pub reports_in: bool,
    pub appraises: bool,
}

#[derive(Default)]
pub struct Seen {
    pub calls: Vec<Call>,
    pub notices: Vec<String>,
    pub details: Vec<String>,
    /// Each stage with its steps, and how many steps were taken in all.
    pub stages: Vec<(String, Option<usize>)>,
    pub steps: usize,
    /// All that each mutant was given, in order.
    pub verdicts: BTreeMap<String, Vec<(Verdict, Origin)>>,
    pub kept: Vec<Fact>,
    pub completion: Option<Completion>,
    pub effort: Effort,
    /// Of each test that an appraisal is sure of.
    pub weaknesses: Vec<Option<Weakness>>,
    /// How many requests that can fail were made, and which one, counting from 1, is to.
    requests: usize,
    stop_at: usize,
}

impl Script {
    pub fn new(mutants: &'static str) -> Script {
        Script {
            mutants,
            tests: Vec::new(),
            suite: Suite::example("lib"),
            options: Options {
                jobs: 1,
                ..Options::default()
            },
            activation: Activation::Guard,
            evidence: Evidence::Proof,
            function: None,
            patience: None,
            known: Vec::new(),
            prepared: None,
            uses_statics: false,
            passes_plainly: None,
            shares_files: false,
            reports_in: true,
            appraises: false,
        }
    }

    pub fn test(
        mut self,
        name: &'static str,
        behaviour: impl Fn(&Call) -> Step + Sync + 'static,
    ) -> Script {
        self.tests.push((name, Box::new(behaviour)));
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Script)) -> Script {
        change(&mut self);
        self
    }

    /// Also checks that a stop at any request along the way ends the judging.
    pub fn run(&self) -> Seen {
        let seen = self.try_run().unwrap();
        for stop_at in (1..=seen.requests).filter(|_| self.options.jobs == 1) {
            let result = self.run_from(Seen {
                stop_at,
                ..Seen::default()
            });
            assert!(matches!(result, Err(Error::Stopped)), "request {stop_at}");
        }
        seen
    }

    pub fn try_run(&self) -> Result<Seen> {
        self.run_from(Seen::default())
    }

    fn run_from(&self, seen: Seen) -> Result<Seen> {
        let seen = Mutex::new(seen);
        let subjects: Vec<_> = self.mutants.chars().map(|id| self.subject(id)).collect();
        let task = Task {
            subjects: &subjects,
            wanted: &Vec::from_iter(0..subjects.len()),
            suites: std::slice::from_ref(&self.suite),
            activation: self.activation,
            options: &self.options,
            patience: self.patience,
        };
        let mut known = Facts::default();
        self.known.iter().for_each(|fact| known.add(fact.clone()));
        let ids = subjects.iter().map(|it| it.mutant.id.clone()).collect();
        let appraisal = Appraisal::new(ids, Box::new(|file, _| file == "product.rs"));
        let mut jobs: Vec<_> = (0..self.options.jobs)
            .map(|_| Scripted(self, &seen, &appraisal))
            .collect();
        let mut effort = Effort::default();
        let completion = judge::judge(
            &mut jobs,
            &task,
            known,
            &Scripted(self, &seen, &appraisal),
            &seen,
            &mut effort,
        )?;
        let merits = appraisal
            .merits()
            .into_values()
            .filter(|it| !it.is_in_doubt());
        Ok(Seen {
            effort,
            weaknesses: merits.map(|it| it.weakness()).collect(),
            completion: Some(completion),
            ..seen.into_inner().unwrap()
        })
    }

    fn subject(&self, id: char) -> Subject {
        let start = Position { line: 1, column: 1 };
        let mutant = Mutant {
            id: MutantId(id.into()),
            file: "lib.rs".into(),
            function: self.function.map_or(id.into(), String::from),
            operator: "arithmetic".into(),
            location: Location { start, end: start },
            replacement: "-".into(),
            twins: 1,
        };
        Subject::example(mutant, self.evidence)
    }
}

impl Seen {
    fn request(&mut self) -> Result<()> {
        self.requests += 1;
        if self.requests == self.stop_at {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }

    pub fn verdict(&self, id: &str) -> &Verdict {
        &self.verdicts[id].last().unwrap().0
    }

    pub fn is_reused(&self, id: &str) -> bool {
        self.verdicts[id].last().unwrap().1 == Origin::Reused
    }

    pub fn statuses(&self) -> Vec<Status> {
        let ids = self.verdicts.keys();
        ids.map(|id| self.verdict(id).status).collect()
    }

    /// The tests that are kept as having passed with a mutant.
    pub fn passed(&self, id: &str) -> Vec<String> {
        let of_one = |fact: &Fact| match fact {
            Fact::Outcome(mutant, it) if mutant.0 == id && it.has_passed() => it.tests.clone(),
            _ => Vec::new(),
        };
        self.kept.iter().flat_map(of_one).collect()
    }

    pub fn reason(&self, id: &str) -> &str {
        self.verdict(id).reason.as_deref().unwrap()
    }

    pub fn trials(&self, id: &str) -> Vec<&Call> {
        self.calls.iter().filter(|call| call.has(id)).collect()
    }

    /// The tests that ran with a mutant, in order.
    pub fn met(&self, id: &str) -> String {
        self.trials(id).iter().map(|call| call.test).collect()
    }

    /// The notices must begin with these texts.
    #[track_caller]
    pub fn assert_notices(&self, starts: &[&str]) {
        let notices = &self.notices;
        let do_match = notices
            .iter()
            .zip(starts)
            .all(|(notice, start)| notice.starts_with(start));
        assert!(do_match && notices.len() == starts.len(), "{notices:#?}");
    }
}

impl Observer for Mutex<Seen> {
    fn on(&self, event: Event) {
        let mut seen = self.lock().unwrap();
        match event {
            Event::Notice(notice) => seen.notices.push(notice.to_string()),
            Event::Detail(text) => seen.details.push(text.into()),
            Event::Stage(stage) => seen.stages.push((stage.to_string(), stage.steps())),
            Event::Step => seen.steps += 1,
            Event::Verdict(..) => {}
        }
    }
}

struct Scripted<'a>(&'a Script, &'a Mutex<Seen>, &'a Appraisal);

impl Scripted<'_> {
    fn call(&self, test: &'static str, after: &[&'static str], invocation: &Invocation) -> Call {
        let calls = &mut self.1.lock().unwrap().calls;
        let earlier = || calls.iter().filter(|call| call.test == test);
        let Invocation {
            needs,
            clock,
            patience,
            budget,
            deadlock_after,
            stops_early,
            mode,
            ..
        } = *invocation;
        let call = Call {
            test,
            needs,
            clock,
            patience,
            budget,
            deadlock_after,
            stops_early,
            mutant: if let Mode::Trial(id) = mode {
                Some(id.0.clone())
            } else {
                None
            },
            is_recording: mode == Mode::Record,
            runs: earlier().count(),
            trials: earlier().filter(|call| call.mutant.is_some()).count(),
            after: after.to_vec(),
            is_whole: invocation.tests[0].filter.is_none(),
        };
        calls.push(call.clone());
        call
    }
}

fn events_of(step: &Step, call: &Call) -> String {
    let mut events = String::new();
    for id in step.reaches.chars() {
        events += &format!("entered\t{id}\n");
        if call.has(&id.to_string()) {
            events += "fired\n";
        } else if call.is_recording {
            events += &format!("reached\t{id}\n");
            events.extend(step.same.contains(id).then(|| format!("same\t{id}\t1\n")));
        }
    }
    events + step.events
}

impl Client for Scripted<'_> {
    fn deliver(&self, subject: &Subject, verdict: Verdict, origin: Origin) {
        let (seen, id) = (&mut *self.1.lock().unwrap(), subject.mutant.id.0.clone());
        seen.verdicts.entry(id).or_default().push((verdict, origin));
    }

    fn passes_plainly(&self) -> Result<Option<bool>> {
        self.1.lock().unwrap().request()?;
        Ok(self.0.passes_plainly)
    }

    fn keeps_state(&self, _: &BTreeSet<String>) -> bool {
        self.0.uses_statics
    }

    fn appraisal(&self) -> Option<&Appraisal> {
        Some(self.2).filter(|_| self.0.appraises)
    }

    fn keep(&self, _: &Suite, fact: &Fact, _: &Trace) -> Result<()> {
        let seen = &mut *self.1.lock().unwrap();
        seen.kept.push(fact.clone());
        seen.request()
    }

    fn forget(&self, test: &str) -> Result<()> {
        let seen = &mut *self.1.lock().unwrap();
        seen.kept
            .retain(|fact| !fact.tests().iter().any(|it| it == test));
        seen.request()
    }
}

impl Executor for Scripted<'_> {
    fn list(&mut self, _: &Suite) -> Result<Vec<String>> {
        self.1.lock().unwrap().request()?;
        Ok(self
            .0
            .tests
            .iter()
            .map(|(name, _)| name.to_string())
            .collect())
    }

    fn run(&mut self, invocation: Invocation) -> Result<Execution> {
        self.1.lock().unwrap().request()?;
        let is_chosen = |name: &str| {
            invocation
                .tests
                .iter()
                .any(|test| test.filter.as_ref().is_none_or(|filter| filter == name))
        };
        let mut execution = Execution {
            ending: Ending::Passed,
            output: String::new(),
            time: Duration::ZERO,
            busy: Duration::ZERO,
            record: Record::default(),
            trace: Trace::default(),
            is_exposed: false,
            refused: Vec::new(),
            wrote: false,
        };
        let (mut events, mut after) = (
            if self.0.reports_in { "started\n" } else { "" }.to_owned(),
            Vec::new(),
        );
        for (name, behaviour) in self.0.tests.iter().filter(|(name, _)| is_chosen(name)) {
            let call = self.call(name, &after, &invocation);
            let step = behaviour(&call);
            after.push(name);
            events += &events_of(&step, &call);
            let word = match step.ending {
                Ending::Passed => "ok\n",
                Ending::Failed => "FAILED\n",
                _ => "",
            };
            execution.output += &format!("test {name} ... {word}{}", step.prints);
            execution.time += step.time;
            execution.busy += step.time / 2;
            execution
                .refused
                .extend(step.refused.map(|it| Refusal::Write(it.into())));
            execution.wrote |= step.writes;
            execution.is_exposed |= step.is_exposed;
            execution.ending = step.ending;
            if !execution.passed() {
                break;
            }
        }
        execution.record = Record::parse(&events);
        execution.trace.entered = std::mem::take(&mut execution.record.entered);
        Ok(execution)
    }

    fn holds_guards(&self, _: &Suite) -> bool {
        self.0.activation == Activation::Guard
    }

    fn shares_files(&self) -> bool {
        self.0.shares_files
    }

    fn prepare(&mut self, _: &MutantId) -> Result<Option<(Status, String)>> {
        self.1.lock().unwrap().request()?;
        Ok(self.0.prepared.clone())
    }
}
