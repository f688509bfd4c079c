//! Makes an item's functions and mutants known: to the runner, or in a plain build to the registry.

use crate::expand::guards::Runtime;
use crate::model::cfg::Conditions;
use crate::protocol::{self, encode, Mutant, Omitted, Record};
use proc_macro2::TokenStream;
use quote::quote;

pub struct Announcer<'a> {
    runtime: &'a Runtime,
    is_plain: bool,
    pub records: Vec<Record>,
    /// Items to put after the rewritten one.
    pub siblings: TokenStream,
}

impl<'a> Announcer<'a> {
    pub fn new(runtime: &'a Runtime, is_plain: bool) -> Self {
        Announcer {
            runtime,
            is_plain,
            records: Vec::new(),
            siblings: TokenStream::new(),
        }
    }

    /// Records a function and its mutants, and returns the items that go beside its table.
    ///
    /// Only rustc knows which `cfg`s hold. So without the runner each registry entry stands under
    /// its `cfg`, and with it a word that the mutants are absent stands under the negation.
    pub fn function(
        &mut self,
        header: protocol::Function,
        own: &Conditions,
        listed: Vec<(Conditions, Mutant)>,
    ) -> TokenStream {
        let mut items = TokenStream::new();
        if header.awaits_expansion {
            items.extend(self.say(&Record::Expanded(header.digest.clone())));
        }
        self.unless(own, vec![header.digest.clone()]);
        let is_bare = listed.is_empty() && (header.has_statements || header.left_out > 0);
        let header = Record::Function(header);
        self.records.push(header.clone());
        if is_bare {
            items.extend(self.register([&header]));
        }
        for (conditions, mutants) in by_conditions(listed) {
            self.unless(
                &conditions,
                mutants.iter().map(|it| it.id.clone()).collect(),
            );
            let records = Vec::from_iter(mutants.into_iter().map(Record::Mutant));
            if let Some(entry) = self.register([&header].into_iter().chain(&records)) {
                let predicate = conditions.predicate();
                items.extend(quote!(#[cfg(#predicate)] #entry));
            }
            self.records.extend(records);
        }
        items
    }

    /// Records code in the last function that has no mutants.
    pub fn omitted(&mut self, conditions: &Conditions, code: Omitted) {
        self.unless(conditions, vec![code.id.clone()]);
        self.records.push(Record::Omitted(code));
    }

    /// An entry for the registry, which only plain builds have.
    fn register<'r>(&self, records: impl IntoIterator<Item = &'r Record>) -> Option<TokenStream> {
        (self.is_plain).then(|| {
            let lines = records.into_iter().map(|record| encode(record) + "\n");
            let (runtime, text) = (&self.runtime.path, String::from_iter(lines));
            quote!(#runtime::submit! { #runtime::Listing(#text) })
        })
    }

    /// Tells the runner if these mutants or functions are compiled out.
    fn unless(&mut self, conditions: &Conditions, names: Vec<String>) {
        if !self.is_plain && !conditions.are_unconditional() {
            let (predicate, word) = (conditions.predicate(), self.say(&Record::Absent(names)));
            self.siblings.extend(quote!(#[cfg(not(#predicate))] #word));
        }
    }

    /// An item that passes a record to the runner, if it is compiled.
    fn say(&self, record: &Record) -> TokenStream {
        let (runtime, record) = (&self.runtime.path, encode(record));
        quote!(#runtime::announce!(#record);)
    }
}

fn by_conditions(listed: Vec<(Conditions, Mutant)>) -> Vec<(Conditions, Vec<Mutant>)> {
    let mut groups: Vec<(Conditions, Vec<Mutant>)> = Vec::new();
    for (conditions, mutant) in listed {
        match groups.iter_mut().find(|(other, _)| *other == conditions) {
            Some((_, group)) => group.push(mutant),
            None => groups.push((conditions, vec![mutant])),
        }
    }
    groups
}
