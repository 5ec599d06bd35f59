//! A file and those that it imports, studied without running them.

mod changes;
mod flows;
pub(crate) mod globals;
mod marks;
mod origins;
pub(crate) mod top_level;

use std::collections::HashMap;

use crate::files::{File, Files, SourceFile};
use crate::names::vocabulary;

/// The file of each dotted name that is imported, if it is one of the user's.
type FileNumbers = HashMap<String, Option<usize>>;

pub(crate) struct Modules {
    numbers: FileNumbers,
    pub(crate) changes: changes::Changes,
    pub(crate) marks: marks::Marks,
}

impl Modules {
    pub(crate) fn load(
        main: SourceFile,
        import: &dyn Fn(&str) -> Option<SourceFile>,
    ) -> (Files, Self) {
        let mut files = vec![File::parse(Files::MAIN, String::new(), main)];
        let (mut numbers, mut next) = (HashMap::new(), 0);
        while let Some(file) = files.get(next) {
            for module in file.globals.imports.clone() {
                numbers.entry(module).or_insert_with_key(|module| {
                    let source = (!vocabulary::is_built_in(module)).then(|| import(module))??;
                    files.push(File::parse(files.len(), module.clone(), source));
                    Some(files.len() - 1)
                });
            }
            next += 1;
        }
        let mut origins = origins::Origins::new(&files, &numbers);
        let (changes, marks) = (changes::Changes::of(&mut origins), marks::Marks::of(&mut origins));
        (Files(files), Self { numbers, changes, marks })
    }

    pub(crate) fn file_of(&self, module: &str) -> Option<usize> {
        *self.numbers.get(module)?
    }
}
