//! The results that, by Rust's conventions, may change from one release to the next.

use super::Planned;
use crate::suggest::engine::protocol::Rank;
use crate::suggest::survey::Survey;

const LAYOUTS: [&str; 3] = ["size_hint", "as_slices", "as_mut_slices"];

pub struct Conventions {
    has_spare_room: bool,
    /// Its tests use a hasher whose algorithm the standard library does not promise.
    has_default_hasher: bool,
}

impl Conventions {
    pub fn of(survey: &Survey, examples: &str) -> Conventions {
        Conventions {
            has_spare_room: survey.functions.iter().any(|it| it.tells_spare_room()),
            has_default_hasher: examples.contains("DefaultHasher"),
        }
    }

    /// Lowers the rank of a template whose subject is such a result.
    pub fn apply(
        &self,
        Planned {
            template, draft, ..
        }: &mut Planned,
    ) {
        let ends_in = |method: &str| draft.subject.trim_end().ends_with(&format!(".{method}()"));
        let is_hash =
            !template.is_compound && (draft.subject.contains("hash") || ends_in("finish"));
        let is_incidental =
            self.has_spare_room && ends_in("capacity") || self.has_default_hasher && is_hash;
        template.rank = template.rank.and(Rank::INCIDENTAL.only_if(is_incidental));
        if let Some(method) = LAYOUTS.into_iter().find(|it| ends_in(it)) {
            template.layout = Some(method.into());
        }
        template.rank = template
            .rank
            .and(Rank::DEBUG.only_if(template.layout.is_some()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::from_signatures::of;

    #[test]
    fn a_hash_is_only_compared_and_a_layout_is_looked_at_last() {
        let survey = Survey::example(&[("src/lib.rs", "")]);
        let rank = |subject: &str| {
            let mut template = of(subject.into());
            template.is_compound = subject.contains("==");
            let mut planned = crate::suggest::plan::merged(vec![template]).remove(0);
            Conventions::of(&survey, "DefaultHasher::new()").apply(&mut planned);
            planned.template.rank
        };
        assert_eq!(rank("hash(&a)"), Rank::INCIDENTAL);
        assert_eq!(rank("hash(&a) == hash(&b)"), Rank::BEST);
        assert_eq!(rank("a.iter().size_hint()"), Rank::DEBUG);
    }
}
