//! A function as the walk finds it.

use super::marks::Marks;
use super::path::Segment;
use crate::model::cfg::Conditions;
use crate::model::mutation::Series;
use crate::protocol::{FunctionKey, OperatorChoice};
use crate::tokens::{names_in, start_of, template};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Attribute, Block, Expr, Ident, Signature};

/// A function or a constant.
pub struct Function<'a> {
    pub name: &'a Ident,
    pub attributes: &'a [Attribute],
    /// Its last token.
    pub end: Span,
    pub code: Code<'a>,
}

pub enum Code<'a> {
    Body(&'a mut Signature, &'a mut Block),
    Constant(&'a mut Expr),
    /// The value of a static that is made on first use.
    Lazy(&'a mut Expr),
    /// The statements or the expression that a macro's rule expands to.
    Rule(&'a mut Block),
}

impl Code<'_> {
    /// Without the signature.
    pub fn tokens(&self) -> TokenStream {
        match self {
            Code::Body(_, block) | Code::Rule(block) => block.to_token_stream(),
            Code::Constant(value) | Code::Lazy(value) => value.to_token_stream(),
        }
    }
}

impl Function<'_> {
    /// Its body may hold nothing but assembly.
    pub(crate) fn is_naked(&self) -> bool {
        let mut attributes = self.attributes.iter();
        attributes.any(|attribute| names_in(attribute).contains("naked"))
    }

    pub fn key(&self) -> FunctionKey {
        FunctionKey {
            line: start_of(self.name.span()).line,
            name: template::as_written(&self.name.to_string()),
        }
    }
}

/// What an item inherits from those round it, and from its own attributes.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub path: Vec<Segment>,
    pub is_marked: bool,
    /// It is test code, or the user has opted it out.
    pub is_skipped: bool,
    pub is_test: bool,
    /// The `macro_rules` that it is a part of.
    pub definition: Option<Definition>,
    pub(crate) is_in_debug_impl: bool,
    pub(crate) operators: OperatorChoice,
    pub(crate) conditions: Conditions,
    pub(crate) series: Series,
}

#[derive(Clone)]
pub struct Definition {
    pub name: Ident,
    pub is_exported: bool,
}

impl Surroundings {
    pub fn at(path: Vec<Segment>) -> Self {
        Surroundings {
            path,
            ..Surroundings::default()
        }
    }

    /// As ids and reports have it.
    pub(crate) fn path_text(&self) -> String {
        Vec::from_iter(self.path.iter().map(|segment| &*segment.text)).join("::")
    }

    pub(super) fn under(&self, attributes: &[Attribute], marks: Marks) -> Self {
        let mut inner = self.clone();
        inner.conditions = self.conditions.and(attributes);
        inner.is_marked |= marks.line.is_some();
        inner.is_skipped |= marks.is_skipped;
        inner.is_test |= marks.is_test;
        if marks.operators != OperatorChoice::default() {
            inner.operators = marks.operators;
        }
        inner
    }
}
