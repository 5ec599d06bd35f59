use std::{error, fmt};

/// A misuse of the builder.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// What is wrong.
    pub message: String,
}

/// What the builder's methods return.
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl error::Error for Error {}

impl From<String> for Error {
    fn from(message: String) -> Self {
        Self { message }
    }
}

/// A number with its noun, as in "1 index" and "2 indices".
pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

/// Returns the formatted message as an [`Error`].
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::builder::Error::from(format!($($message)+)).into())
    };
}

/// Refuses unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            $crate::builder::error::refuse!($($message)+);
        }
    };
}

pub(super) use {refuse, require};
