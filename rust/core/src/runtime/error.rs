use std::fmt;

use crate::Message;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call gave no result. Messages name the argument, the position and the way out.
#[derive(Debug, Clone, PartialEq)]
pub enum Error {
    /// A value that the measure is not defined for, or that is past a limit.
    Invalid(Message),
    /// Strings of kinds that cannot be compared, such as text and bytes.
    Mismatch(Message),
    /// The machine, the container or the process has too little memory left.
    OutOfMemory { bytes: usize },
    /// The job's watcher, or a function of the caller's, asked to stop.
    Cancelled,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(message) | Self::Mismatch(message) => message.fmt(f),
            Self::OutOfMemory { bytes } => write!(
                f,
                "out of memory: could not get another {} MB. Pass fewer or shorter strings, use a \
                 narrower range of n, or lower scikit-learn's working_memory.",
                bytes.div_ceil(1_000_000)
            ),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

impl std::error::Error for Error {}
