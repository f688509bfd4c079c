//! Splitting a run among machines. `merge` joins the parts.

use crate::model::mutant::MutantId;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};
use std::str::FromStr;

/// Part `index`, counted from 0, of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    /// Goes by the id alone, so that every machine splits alike.
    pub fn holds(self, id: &MutantId) -> bool {
        u64::from_str_radix(&id.0, 16).unwrap_or(0) % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            None => Err("expected K/N, such as 0/4 for the first of four shards".into()),
            Some((_, 0)) => Err("the number of shards must be at least 1".into()),
            Some((index, count)) if index < count => Ok(Shard { index, count }),
            Some((_, count)) => Err(format!(
                "shards count from 0, so they run from 0/{count} to {}/{count}",
                count - 1
            )),
        }
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_k_of_n_counted_from_zero() {
        assert_eq!("3/4".parse::<Shard>().unwrap().to_string(), "3/4");
        for (text, advice) in [
            ("4/4", "0/4 to 3/4"),
            ("0/0", "at least 1"),
            ("2", "K/N"),
            ("-1/4", "K/N"),
        ] {
            assert!(
                text.parse::<Shard>().unwrap_err().contains(advice),
                "{text}"
            );
        }
    }
}
