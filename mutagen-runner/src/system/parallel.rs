//! Work that is spread over the machine's cores.

use std::sync::Mutex;
use std::thread;

/// As deep as the main thread's on most systems. Other threads get a quarter of it by default.
const STACK: usize = 8 << 20;

/// The results are in the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().expect("nothing panics under the lock").next();
    let drain = || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..cores.min(items.len()) {
            // A thread that cannot start leaves its share to the others.
            _ = thread::Builder::new()
                .stack_size(STACK)
                .spawn_scoped(scope, drain);
        }
        drain();
    });
    results.into_iter().flatten().collect()
}

#[test]
fn each_item_has_its_result_in_its_place() {
    let numbers = Vec::from_iter(0..1000);
    assert_eq!(map(&numbers, |it| it + 1), Vec::from_iter(1..=1000));
    assert_eq!(map(&numbers[..0], |it| it + 1), [0; 0]);
}
