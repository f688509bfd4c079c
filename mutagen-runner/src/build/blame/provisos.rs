//! Settles the mutants that were compiled in on some condition.

use super::{CompilerError, Ruling, Rulings};
use crate::model::listing::{Listed, Listing};
use crate::model::source::Position;
use mutagen::__private::NO_DEFAULT;
use mutagen_syntax::protocol::{Proviso, Record};
use std::collections::HashSet;

/// What rustc's warnings say of the mutants that need a default.
pub struct Defaults<'a> {
    listing: &'a Listing,
    lacking: Vec<&'a Listed>,
    /// Another macro has moved these from their landmarks, so they are to be treated as errors.
    pub strays: Vec<CompilerError>,
}

impl<'a> Defaults<'a> {
    pub fn read(listing: &'a Listing, warnings: Vec<CompilerError>) -> Self {
        let asking = Vec::from_iter(with(listing, Proviso::HasDefault));
        let (mut lacking, mut strays) = (Vec::new(), Vec::new());
        for warning in warnings
            .into_iter()
            .filter(|it| it.message.ends_with(NO_DEFAULT))
        {
            let is_named = |listed: &&&Listed| {
                let landmark = listed.record.landmark.map(Position::from);
                warning.spots.first().is_some_and(|(file, at)| {
                    Some(at.start) == landmark
                        && at.start == at.end
                        && *file == listing.functions[listed.function].file
                })
            };
            match asking.iter().find(is_named) {
                Some(listed) => lacking.push(*listed),
                None => strays.push(CompilerError {
                    message: NO_DEFAULT.into(),
                    ..warning
                }),
            }
        }
        Defaults {
            listing,
            lacking,
            strays,
        }
    }

    /// Rejects those that lack one. Gives the record that strikes out each last resort that is not needed.
    pub fn settle(&self, rulings: &mut Rulings) -> Record {
        for listed in &self.lacking {
            let digest = self.listing.functions[listed.function].digest.clone();
            let mutants = &mut rulings.entry(digest).or_default().mutants;
            mutants.insert(listed.id.clone(), Ruling::Rejected(NO_DEFAULT.into()));
        }
        let rejected = HashSet::<_>::from_iter(self.lacking.iter().map(|it| &it.id));
        let left = with(self.listing, Proviso::HasDefault).filter(|it| !rejected.contains(&it.id));
        let mutated = HashSet::<_>::from_iter(left.map(|it| it.function));
        let spare =
            with(self.listing, Proviso::IsAlone).filter(|it| mutated.contains(&it.function));
        Record::Absent(spare.map(|it| it.id.0.clone()).collect())
    }
}

fn with(listing: &Listing, proviso: Proviso) -> impl Iterator<Item = &Listed> {
    let all = listing.present().map(|(_, listed)| listed);
    all.filter(move |listed| listed.record.proviso == proviso)
}
