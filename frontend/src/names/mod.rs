//! The names that a function binds and reads, and those that the compiler itself supplies.

pub(crate) mod locals;
pub(crate) mod nested;
pub(crate) mod outline;
pub(crate) mod vocabulary;
