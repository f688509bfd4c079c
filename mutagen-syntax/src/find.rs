//! The second pass: shows every node to every operator.

use crate::facts::Facts;
use crate::mutation::Mutation;
use crate::nodes::Placed;
use crate::operators::Operator;
use crate::protocol::{Declarations, Evidence, Instructions};
use crate::shape;
use crate::site::{Node, Site};
use std::borrow::Cow;

pub struct Found {
    /// An index into the function's nodes.
    pub node: usize,
    pub operator: &'static Operator,
    pub mutation: Mutation,
    /// It stands where version 0.1.0 planted nothing, so it must not renumber its twins elsewhere.
    pub is_numbered_apart: bool,
}

pub fn mutants(
    nodes: &[Placed],
    function: &Facts,
    operators: &[&'static Operator],
    instructions: &Instructions,
    declarations: &Declarations,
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
            parent: placed.parent.map(|parent| nodes[parent].node),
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
                found.push(Found {
                    node: index,
                    operator,
                    mutation,
                    is_numbered_apart: placed.is_in_foreign_macro,
                });
            }
        }
    }
    found
}
