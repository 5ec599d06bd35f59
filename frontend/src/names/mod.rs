//! What each name refers to, found from the syntax alone.

pub(crate) mod changes;
pub(crate) mod globals;
pub(crate) mod locals;
pub(crate) mod vocabulary;
