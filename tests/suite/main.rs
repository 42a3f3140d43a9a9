//! Tests of the command line, on the real backend.

#[path = "../support/mod.rs"]
mod support;

mod backend;
mod cache;
mod cases;
mod check;
mod docs;
mod editing;
mod forms;
mod inputs;
mod layout;
mod selection;
mod verify;
