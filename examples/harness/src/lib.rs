/// The price of shipping, in cents. It is free for a large order.
#[cfg_attr(test, mutagen::mutate)]
pub fn shipping(total: u32, parcels: u32) -> u32 {
    if total >= 5000 {
        0
    } else {
        300 + 150 * parcels
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Adds a test that fails unless the tests below detect every mutant of the marked code.
    mutagen_runner::harness!();

    #[test]
    fn a_small_order_pays_for_each_parcel() {
        assert_eq!(shipping(4999, 2), 600);
    }

    #[test]
    fn shipping_is_free_from_the_threshold() {
        assert_eq!(shipping(5000, 2), 0);
    }
}
