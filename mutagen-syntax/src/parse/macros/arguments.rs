//! The tokens of a macro call, with those that are code parsed.

use crate::model::site::Role;
use crate::tokens::regroup;
use proc_macro2::{Group, TokenStream};
use quote::{ToTokens, TokenStreamExt};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, Pat};

/// All the tokens of a call, in order.
#[derive(Default)]
pub struct Arguments(pub Vec<Part>);

pub enum Part {
    /// What is not code, or must stay as it is.
    Tokens(TokenStream),
    Expr(Box<Expr>, Role),
    /// Gives the call's value, as the body of an arm does.
    Handler(Box<Expr>),
    /// One that may have a guard, and need not match.
    Pattern(Box<Pat>),
    /// The block's braces are not among the tokens.
    Statements(Box<Block>),
    /// As `Statements`, of which the last gives the call's value.
    Branch(Box<Block>),
    Group(Group, Arguments),
    /// What is compiled only under these attributes, which are not among the tokens.
    Under(Vec<Attribute>, Arguments),
}

impl Arguments {
    pub fn keep(&mut self, tokens: impl ToTokens) {
        self.0.push(Part::Tokens(tokens.into_token_stream()));
    }

    pub fn add(&mut self, expr: Expr, role: Role) {
        self.0.push(Part::Expr(Box::new(expr), role));
    }

    pub fn branches(&self) -> Vec<&Block> {
        let inside = self.0.iter().map(|part| match part {
            Part::Branch(block) => vec![&**block],
            Part::Group(_, inner) | Part::Under(_, inner) => inner.branches(),
            _ => Vec::new(),
        });
        inside.flatten().collect()
    }

    pub fn visit(&mut self, visitor: &mut impl VisitMut) {
        for part in &mut self.0 {
            match part {
                Part::Tokens(_) => {}
                Part::Expr(expr, _) | Part::Handler(expr) => visitor.visit_expr_mut(expr),
                Part::Pattern(pattern) => visitor.visit_pat_mut(pattern),
                Part::Statements(block) | Part::Branch(block) => visitor.visit_block_mut(block),
                Part::Group(_, inner) | Part::Under(_, inner) => inner.visit(visitor),
            }
        }
    }
}

impl ToTokens for Arguments {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for part in &self.0 {
            match part {
                Part::Tokens(kept) => kept.to_tokens(tokens),
                Part::Expr(expr, _) | Part::Handler(expr) => expr.to_tokens(tokens),
                Part::Pattern(pattern) => pattern.to_tokens(tokens),
                Part::Statements(block) | Part::Branch(block) => tokens.append_all(&block.stmts),
                Part::Under(_, inner) => inner.to_tokens(tokens),
                Part::Group(group, inner) => tokens.extend(regroup(group, inner.to_token_stream())),
            }
        }
    }
}
