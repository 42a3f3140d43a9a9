//! A workbench for an LLVM x86 backend with 2048-bit vector registers.
//!
//! Most of wisel is its command line. The library is for pinning instruction selection in a test:
//!
//! ```
//! let ir = "define <64 x i32> @sum(<64 x i32> %a, <64 x i32> %b) {
//!             %c = add <64 x i32> %a, %b
//!             ret <64 x i32> %c
//!           }";
//! let snapshot = wisel::Select::ir(ir).cpu("knl").snapshot()?;
//! assert!(snapshot.contains("VADD_256B")); // or insta::assert_snapshot!(snapshot)
//! # Ok::<(), wisel::Error>(())
//! ```

mod backend;
mod cli;
mod diagnostic;
mod error;
mod fuzz;
mod input;
mod process;
mod progress;
mod select;
mod snapshot;
mod tablegen;
mod text;
mod toolchain;
mod trace;
mod verify;
mod workbench;

#[doc(hidden)]
pub use cli::main;
pub use diagnostic::Diagnostics;
pub use error::Error;
pub use select::Select;
