//! The C header of one library.

use super::{Entry, LAUNCHER_HEADER_FILE, Library, names};

/// How each header starts, the launcher's too.
pub(crate) const BANNER: &str = "/* Written by `oven build`.";

pub(super) fn header(library: &Library) -> String {
    let (name, table) = (&library.name, library.name.table());
    let launchers: String = library.entries.iter().map(declaration).collect();
    format!(
        r#"{BANNER} Link with -l{name} -loven_launcher. */

#ifndef OVEN_LIBRARY_{name}_H
#define OVEN_LIBRARY_{name}_H

#include "{LAUNCHER_HEADER_FILE}"

#ifdef __cplusplus
extern "C" {{
#endif

const oven_table *{table}(void);
{launchers}
#ifdef __cplusplus
}}
#endif

#endif
"#
    )
}

fn declaration(entry: &Entry) -> String {
    let names = names::parameters(entry.parameters.iter().map(|it| it.name.as_str()));
    let parameters = entry.parameters.iter().zip(&names).map(|(it, name)| it.c_declaration(name));
    let parameters: String = parameters.map(|parameter| format!(",\n    {parameter}")).collect();
    let (about, symbol) = (inert(&description(entry)), &entry.launcher);
    format!("\n/* {about} */\noven_status {symbol}(\n    const oven_config *config{parameters});\n")
}

fn description(entry: &Entry) -> String {
    let parameters: Vec<_> =
        entry.parameters.iter().map(|it| format!("{}: {}", it.name, it.type_name())).collect();
    let mut parts = vec![format!("{}({})", entry.request.kernel, parameters.join(", "))];
    parts.extend(entry.request.defines.iter().map(|(text, _)| text.clone()));
    parts.extend(entry.request.rank.map(|_| "takes its shape in place of a grid".into()));
    parts.extend(entry.block.map(|block| format!("blocks of {block:?}")));
    parts.extend(entry.uses_launch_shared().then(|| "needs shared_bytes".into()));
    parts.join("; ")
}

/// Text that cannot end a comment, join lines, form a trigraph or reorder what an editor shows.
fn inert(text: &str) -> String {
    let is_plain = |at: usize, c: char| {
        c.is_alphanumeric()
            || " _.,:;=+-()[]<>".contains(c)
            || c == '?' && !text[..at].ends_with('?')
    };
    let spell = |(at, c)| match is_plain(at, c) {
        true => c.to_string(),
        false => format!("<U+{:04X}>", u32::from(c)),
    };
    text.char_indices().map(spell).collect()
}
