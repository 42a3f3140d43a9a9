//! The one error type. Its variants are the exit statuses.

use std::io;
use std::path::Path;

use crate::diagnostic::Diagnostics;

/// Why wisel could not do what it was asked. The message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The `.td` folder has errors. Exit status 1.
    #[error("{0}")]
    Td(Diagnostics),
    /// The backend, or the code that it made, is at fault. Exit status 1.
    #[error("{0}")]
    Finding(String),
    /// Bad arguments or unreadable input. Exit status 2.
    #[error("{0}")]
    Input(String),
    /// The machine lacks something. Exit status 3.
    #[error("{0}")]
    Machine(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn exit_status(&self) -> u8 {
        match self {
            Self::Td(_) | Self::Finding(_) => 1,
            Self::Input(_) => 2,
            Self::Machine(_) => 3,
        }
    }
}

/// Says which file an I/O error is about, and whose it is.
pub(crate) trait IoContext<T> {
    /// For a file that the user named.
    fn user_file(self, verb: &str, path: &Path) -> Result<T>;
    /// For a file of wisel's own.
    fn own_file(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn user_file(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Input(format!("cannot {verb} {}: {error}", path.display())))
    }

    fn own_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let advice = match error.kind() {
                io::ErrorKind::NotFound => "run `wisel setup --clean` if the cache is damaged",
                _ => "set WISEL_CACHE to a writable folder with 2 GB free",
            };
            Error::Machine(format!("{}: {error}\n{advice}", path.display()))
        })
    }
}
