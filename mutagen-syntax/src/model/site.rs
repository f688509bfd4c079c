//! What an operator is shown: one node of the original code, and the part that it plays.

use crate::model::edit::{edit, Edit};
use crate::model::facts::Facts;
use crate::model::shape;
use crate::protocol::{Declarations, Instructions};
use quote::quote;
use syn::{Arm, BinOp, Block, Expr, ExprBinary, ExprIf, Lit, Local, Pat, Stmt, Token};

pub struct Site<'a> {
    pub node: Node<'a>,
    pub role: Role,
    pub parent: Option<Node<'a>>,
    /// All the nodes round it, from the outermost in.
    pub ancestors: &'a [Node<'a>],
    /// The node had attributes, which are not among its tokens here.
    pub has_attributes: bool,
    pub function: &'a Facts,
    pub instructions: &'a Instructions,
    pub declarations: &'a Declarations,
}

#[derive(Clone, Copy)]
pub enum Node<'a> {
    Body(&'a Block),
    Expr(&'a Expr),
    /// A `let`, and the statements from it on, if its variables end with those.
    Local(&'a Local, &'a [Stmt]),
    /// A block, and the `if` that it is a branch of.
    Branch(&'a Block, &'a ExprIf),
    /// An arm, and the later one that catches everything, if there is one.
    Arm(&'a Arm, Option<&'a Arm>),
    /// A literal, a range or a set of alternatives, in a pattern that need not match.
    Pattern(&'a Pat),
}

/// Names a node from one pass to the next, by its address. No pass moves a node until all those in
/// it have their guards.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum NodeId {
    Block(*const Block),
    Expr(*const Expr),
    Local(*const Local),
    Arm(*const Arm),
    Pattern(*const Pat),
}

impl Node<'_> {
    pub fn id(self) -> NodeId {
        match self {
            Node::Body(block) | Node::Branch(block, _) => NodeId::Block(block),
            Node::Expr(expr) => NodeId::Expr(expr),
            Node::Local(local, _) => NodeId::Local(local),
            Node::Arm(arm, _) => NodeId::Arm(arm),
            Node::Pattern(pattern) => NodeId::Pattern(pattern),
        }
    }

    /// The code that a guard on it goes round. A `let` takes along all that can see its variables.
    pub fn guarded_code(self) -> proc_macro2::TokenStream {
        match self {
            Node::Local(_, rest) => {
                let statements = rest.iter().filter(|it| !shape::is_unordered(it));
                quote!(#(#statements)*)
            }
            node => quote!(#node),
        }
    }
}

impl quote::ToTokens for Node<'_> {
    fn to_tokens(&self, tokens: &mut proc_macro2::TokenStream) {
        match self {
            Node::Body(block) | Node::Branch(block, _) => block.to_tokens(tokens),
            Node::Expr(expr) => shape::without_attributes(expr).to_tokens(tokens),
            Node::Local(local, _) => local.to_tokens(tokens),
            Node::Arm(arm, _) => arm.to_tokens(tokens),
            Node::Pattern(pattern) => pattern.to_tokens(tokens),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Role {
    Value,
    /// In a block, with its value unused or `()`.
    Statement(Option<Token![;]>),
    /// The body of an arm whose value is unused or `()`.
    UnitArm,
    /// What the function returns.
    Result,
    /// Of an `if`, a match guard, or a `while` that has another way out.
    Condition,
    /// The only way out of a `while`.
    LoopCondition,
    /// The body of the closure that `filter` or its like is given.
    Predicate,
    Operand(BinOp, Side),
    Receiver,
    /// What a `for` runs through.
    Iterable,
    /// The pattern given to a regex constructor.
    Regex,
    /// A part of a pattern whose guard may have effects.
    BeforeGuard,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

impl Role {
    pub fn is_unit(self) -> bool {
        matches!(self, Role::Statement(_) | Role::UnitArm)
    }

    pub fn is_compared(self) -> bool {
        use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
        matches!(
            self,
            Role::Operand(Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_), _)
        )
    }

    pub fn in_parentheses(self) -> Role {
        match self {
            Role::Statement(_) | Role::UnitArm | Role::Operand(BinOp::And(_) | BinOp::Or(_), _) => {
                Role::Value
            }
            Role::Operand(BinOp::BitAnd(_) | BinOp::BitOr(_) | BinOp::BitXor(_), _) => Role::Value,
            other => other,
        }
    }

    /// The role of the last expression in a block that has this one.
    pub fn of_tail(self) -> Role {
        match self {
            Role::Statement(_) | Role::UnitArm => Role::Statement(None),
            Role::Result => Role::Result,
            _ => Role::Value,
        }
    }
}

impl<'a> Site<'a> {
    pub fn expr(&self) -> Option<&'a Expr> {
        match self.node {
            Node::Expr(expr) => Some(expr),
            _ => None,
        }
    }

    pub fn literal(&self) -> Option<&'a Lit> {
        match self.expr()? {
            Expr::Lit(literal) => Some(&literal.lit),
            _ => None,
        }
    }

    /// The edit that puts `new` in place of a binary operator, with parentheses where the code would group otherwise.
    pub fn operator_edit(&self, binary: &ExprBinary, new: &str) -> Edit {
        // Each of these binds tighter than the next, so swapping one can regroup its neighbours.
        let is_in_class = |op: &BinOp| {
            let symbol = shape::symbol(op);
            [&["&", "^", "|"][..], &["&&", "||"]]
                .iter()
                .any(|class| class.contains(&new) && class.contains(&symbol.as_str()))
        };
        let regroups = |side: &Expr| matches!(side, Expr::Binary(side) if is_in_class(&side.op));
        let left = regroups(&binary.left)
            || matches!(new, "<" | "<<") && shape::ends_in_cast(&binary.left);
        let (right, whole) = (
            regroups(&binary.right),
            matches!(self.role, Role::Operand(op, _) if is_in_class(&op)),
        );
        if !(left || right || whole) {
            return edit!(binary.op => new);
        }
        let [left, right, whole] =
            [left, right, whole].map(|needed| if needed { ("(", ")") } else { ("", "") });
        edit!(binary => whole.0, left.0, &*binary.left, left.1, format!(" {new} "), right.0, &*binary.right, right.1, whole.1)
    }

    /// The edit that deletes this statement. One that may be all that fixes a variable's type is kept as dead code.
    pub fn deletion(&self) -> Option<Edit> {
        let expr = self.expr()?;
        match self.role {
            _ if self.role.is_unit() && self.function.may_fix_a_type(expr) => {
                Some(edit!(expr => "if false { ", expr, "; }"))
            }
            Role::Statement(semicolon) if !self.has_attributes => {
                Some(edit!(quote!(#expr #semicolon) =>))
            }
            Role::Statement(_) | Role::UnitArm => Some(edit!(expr => "{}")),
            _ => None,
        }
    }
}
