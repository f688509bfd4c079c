//! Shows every node to every operator.

use crate::model::facts::Facts;
use crate::model::mutation::Mutation;
use crate::model::shape;
use crate::model::site::{Node, Site};
use crate::operators::Operator;
use crate::parse::nodes::{ancestry, Placed};
use crate::protocol::{Declarations, Evidence, Instructions};
use std::borrow::Cow;

pub struct Found {
    /// An index into the function's nodes.
    pub node: usize,
    pub operator: &'static Operator,
    pub mutation: Mutation,
}

pub fn mutants(
    nodes: &[Placed],
    function: &Facts,
    operators: &[&'static Operator],
    instructions: &Instructions,
    declarations: &Declarations,
) -> Vec<Found> {
    let (mut found, mut ancestors) = (Vec::new(), Vec::new());
    for (index, placed) in nodes.iter().enumerate() {
        ancestors.truncate(ancestry(nodes, index).count() - 1);
        let bare = match placed.node {
            Node::Expr(expr) => Some(shape::without_attributes(expr)),
            _ => None,
        };
        let site = Site {
            node: bare.as_deref().map_or(placed.node, Node::Expr),
            role: placed.role,
            parent: placed.parent.map(|parent| nodes[parent].node),
            ancestors: &ancestors,
            declarations,
            has_attributes: matches!(bare, Some(Cow::Owned(_))),
            function,
            instructions,
        };
        for &operator in operators {
            for mut mutation in (operator.find)(&site) {
                // Another value need not change a comparison's result, and a macro need not use it.
                let may_vanish = site.role.is_compared() || placed.is_in_foreign_macro;
                if mutation.evidence == Evidence::Differs && may_vanish {
                    mutation.evidence = Evidence::Reach;
                }
                mutation.series = mutation.series.max(placed.series);
                found.push(Found {
                    node: index,
                    operator,
                    mutation,
                });
            }
        }
        ancestors.push(placed.node);
    }
    found
}
