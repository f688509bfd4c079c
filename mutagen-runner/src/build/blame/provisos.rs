//! Settles the mutants that were compiled in on some condition, once the crate has compiled.

use super::{CompilerError, Ruling, Rulings};
use crate::model::error::{Result, fault};
use crate::model::listing::{Listed, Listing};
use crate::model::source::Position;
use mutagen::__private::NO_DEFAULT;
use mutagen_syntax::protocol::{Function, Proviso, Record};
use std::collections::HashSet;

/// Rejects those whose types have no default, going by rustc's warnings. Gives the record that strikes
/// out each last resort that is not needed.
pub fn settle(
    listing: &Listing,
    warnings: &[CompilerError],
    rulings: &mut Rulings,
) -> Result<Record> {
    let with = |proviso| {
        let all = listing.present();
        all.filter(move |(_, listed)| listed.record.proviso == proviso)
    };
    let (asking, mut rejected) = (Vec::from_iter(with(Proviso::HasDefault)), HashSet::new());
    for warning in warnings
        .iter()
        .filter(|it| it.message.ends_with(NO_DEFAULT))
    {
        let is_named = |(function, listed): &&(&Function, &Listed)| {
            let landmark = listed.record.landmark.map(Position::from);
            let first = warning.spots.first();
            first.is_some_and(|(file, at)| *file == function.file && Some(at.start) == landmark)
        };
        let Some((function, listed)) = asking.iter().find(is_named) else {
            return Err(fault!("cannot tell which mutant rustc means: {warning:?}"));
        };
        let mutants = &mut rulings.entry(function.digest.clone()).or_default().mutants;
        mutants.insert(listed.id.clone(), Ruling::Rejected(NO_DEFAULT.into()));
        rejected.insert(&listed.id);
    }
    let left = asking.iter().filter(|(_, it)| !rejected.contains(&it.id));
    let mutated = HashSet::<_>::from_iter(left.map(|(_, listed)| listed.function));
    let spare = with(Proviso::IsAlone).filter(|(_, listed)| mutated.contains(&listed.function));
    Ok(Record::Absent(
        spare.map(|(_, it)| it.id.0.clone()).collect(),
    ))
}
