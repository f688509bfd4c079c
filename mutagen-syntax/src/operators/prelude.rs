//! What every operator's file imports.

pub(super) use crate::model::edit::edit;
pub(super) use crate::model::mutation::{Guard, Mutation, Series, Tier};
pub(super) use crate::model::operator::{Operator, Planted};
pub(super) use crate::model::shape::{self, peel};
pub(super) use crate::model::site::{Node, Role, Site};
pub(super) use crate::protocol::{Evidence, Probe};
pub(super) use syn::{Expr, Lit};
