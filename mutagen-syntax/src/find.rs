//! The second pass: shows every node to every operator.

use crate::facts::Facts;
use crate::mutation::Mutation;
use crate::nodes::Placed;
use crate::operators::Operator;
use crate::protocol::{Evidence, Instructions};
use crate::shape;
use crate::site::{Node, Site};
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
) -> Vec<Found> {
    let mut found = Vec::new();
    for (index, placed) in nodes.iter().enumerate() {
        let bare = match placed.node {
            Node::Expr(expr) => Some(shape::without_attributes(expr)),
            _ => None,
        };
        let site = Site {
            node: bare.as_deref().map_or(placed.node, Node::Expr),
            role: placed.role,
            has_attributes: matches!(bare, Some(Cow::Owned(_))),
            function,
            instructions,
        };
        for &operator in operators {
            for mut mutation in (operator.find)(&site) {
                // Another literal in a comparison need not change its result.
                if mutation.evidence == Evidence::Differs && site.role.is_compared() {
                    mutation.evidence = Evidence::Reach;
                }
                found.push(Found {
                    node: index,
                    operator,
                    mutation,
                });
            }
        }
    }
    found
}
