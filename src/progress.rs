//! How the library says what it is doing, without printing.

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// Something slow has begun, or something was overridden.
    Note(&'a str),
    /// `done` of `total` steps have finished, the last being `step`.
    Step { done: u64, total: u64, step: &'a str },
}

pub type Progress<'a> = &'a (dyn Fn(Event) + Sync);
