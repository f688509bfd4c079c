//! Ids. Users store them, so nothing that goes into one may ever change.

use crate::model::mutation::Series;
use crate::model::site::Node;
use crate::parse::nodes::Placed;
use crate::tokens::Digest;
use crate::validate::find::Found;
use std::collections::HashMap;
use syn::Expr;

pub struct Id {
    pub text: String,
    /// How many mutants make the same change to the same tokens, this one included.
    pub twins: u32,
}

/// Counts twins through a whole item, in which `cfg`s may give two functions the same path.
#[derive(Default)]
pub struct Ids(HashMap<Digest, u32>);

impl Ids {
    /// The id of each of a function's mutants. Twins are told apart by their order.
    pub fn assign(&mut self, file: &str, path: &str, found: &[Found], nodes: &[Placed]) -> Vec<Id> {
        let function = Digest::EMPTY.text(file).text(path);
        let mut numbered = Vec::new();
        for found in found {
            let change = change(function, found, &nodes[found.node]);
            let count = self.0.entry(change).or_default();
            *count += 1;
            numbered.push((change, *count));
        }
        let id = |(change, number): (Digest, u32)| Id {
            text: change.text(&number.to_string()).to_string(),
            twins: self.0[&change],
        };
        numbered.into_iter().map(id).collect()
    }
}

/// What a mutant shares with its twins.
fn change(function: Digest, found: &Found, placed: &Placed) -> Digest {
    let function = match found.mutation.series {
        Series::First => function,
        Series::Second => function.text("apart"),
        Series::Third => function.text("third"),
    };
    let change = function
        .text(found.operator.name)
        .text(&found.mutation.label);
    match (&found.mutation.subject, placed.node) {
        (Some(subject), _) => change.code(subject),
        (None, Node::Expr(Expr::Lit(_) | Expr::Break(_) | Expr::Continue(_))) => {
            change.text(&placed.context.to_string()).code(&placed.node)
        }
        (None, node) => change.code(&node),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Case;

    fn ids(case: Case) -> Vec<(String, u32)> {
        let mutants = case.mutants().into_iter();
        mutants.map(|mutant| (mutant.id, mutant.twins)).collect()
    }

    #[test]
    fn an_id_outlives_formatting_and_is_the_same_without_the_runner() {
        let before = ids(Case::new("g(|x| x + y, z)").only("arithmetic"));
        let after = || Case::new("h();\ng(\n|x| { x + y },\nz,\n)").only("arithmetic");
        assert_eq!((&ids(after()), &ids(after().plain())), (&before, &before));
    }

    #[test]
    fn twins_have_ids_of_their_own_and_a_literal_is_told_by_the_code_round_it() {
        let found = ids(Case::new("g(0); g(0); h(0);").only("integer"));
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.1)), [2, 2, 1]);
        assert_ne!(found[0].0, found[1].0);
    }
}
