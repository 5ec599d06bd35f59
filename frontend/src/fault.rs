//! An error in the user's program, on its way to a report.

use oven_dialect::builder;
use ruff_text_size::TextRange;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub(crate) file: usize,
    pub(crate) range: TextRange,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

/// `None` stands for a consequence of an error that has been reported already.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Fault(pub(crate) Option<Box<Details>>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Details {
    pub(crate) message: String,
    pub(crate) span: Option<Span>,
    pub(crate) help: Option<String>,
    pub(crate) notes: Vec<(Span, String)>,
}

impl Fault {
    pub(crate) const REPORTED: Self = Self(None);

    pub(crate) fn new(message: impl Into<String>) -> Self {
        let (message, notes) = (message.into(), Vec::new());
        Self(Some(Box::new(Details { message, span: None, help: None, notes })))
    }

    fn edit(mut self, edit: impl FnOnce(&mut Details)) -> Self {
        if let Some(details) = &mut self.0 {
            edit(details);
        }
        self
    }

    /// Places it, unless something further in has done so.
    pub(crate) fn at(self, span: Span) -> Self {
        self.edit(|details| _ = details.span.get_or_insert(span))
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.edit(|details| details.help = Some(help.into()))
    }

    pub(crate) fn note(self, span: Span, note: impl Into<String>) -> Self {
        self.edit(|details| details.notes.push((span, note.into())))
    }

    /// Suggests the known name that is closest to a misspelt one, after `prefix`.
    pub(crate) fn suggest<'n>(
        self,
        prefix: &str,
        name: &str,
        known: impl IntoIterator<Item = &'n str>,
    ) -> Self {
        // A distance takes time in the product of the lengths.
        let is_short = |known: &&str| known.len().max(name.len()) <= 100;
        let distances = known
            .into_iter()
            .filter(is_short)
            .map(|known| (strsim::damerau_levenshtein(name, known), known));
        match distances
            .filter(|&(distance, _)| distance <= name.len().div_ceil(3).min(name.len() - 1))
            .min()
        {
            Some((_, closest)) => self.help(format!("did you mean `{prefix}{closest}`?")),
            None => self,
        }
    }
}

impl From<builder::Error> for Fault {
    fn from(error: builder::Error) -> Self {
        Self::new(error.message)
    }
}

/// Returns the formatted message as a [`Fault`], with a way to put it right after a semicolon.
macro_rules! refuse {
    ($message:literal $(, $argument:expr)* $(; $($help:tt)+)?) => {
        return Err($crate::fault::Fault::new(format!($message $(, $argument)*))$(.help(format!($($help)+)))?)
    };
}

pub(crate) use refuse;
