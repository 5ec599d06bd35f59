//! Which kernels a library holds, under which names and with which constants.

use std::str::FromStr;

use oven_frontend::{Declaration, no_such_kernel};

use super::names::is_word;
use super::refusal;
use crate::source::Kind;
use crate::workspace;
use crate::{Define, Error, Options, Source};

/// A kernel with values for its `constexpr` parameters, parsed from `NAME=KERNEL:T=f16,TILE=32`.
#[derive(Clone)]
pub(crate) struct Instance(Request);

/// What one entry of the table is to be.
#[derive(Clone)]
pub(super) struct Request {
    pub name: String,
    pub kernel: String,
    /// Each with its text.
    pub defines: Vec<(String, Define)>,
}

impl FromStr for Instance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (head, values) = text.split_once(':').unzip();
        let (name, kernel) = (head.unwrap_or(text).split_once('='))
            .ok_or("expected NAME=KERNEL, or NAME=KERNEL:PARAMETER=VALUE,...")?;
        if !is_word(name) {
            return Err(format!("the name '{name}' must be ASCII letters, digits and underscores"));
        }
        let values = values.into_iter().flat_map(|values| values.split(',')).map(str::trim);
        let defines: Result<_, String> = values.map(|it| Ok((it.into(), it.parse()?))).collect();
        Ok(Self(Request { name: name.into(), kernel: kernel.into(), defines: defines? }))
    }
}

impl Request {
    /// Its own values come last, and so override those of `-D`.
    pub fn options(&self, shared: &Options) -> Options {
        let defines = self.defines.iter().map(|(_, define)| define.clone());
        defines.fold(shared.clone(), Options::define).kernel(&self.kernel)
    }

    /// Adds what the compiler cannot know: that there are instances, and which one failed.
    pub fn explain(&self, error: Error) -> Error {
        let Error::Source(diagnostics) = error else { return error };
        let mut reports = diagnostics.reports().to_vec();
        let Self { name, kernel, .. } = self;
        let helps = reports.iter_mut().filter_map(|report| report.help.as_mut());
        for help in helps.filter(|help| help.contains("`-D ")) {
            *help += &format!(", or in each `--instance NAME={kernel}:PARAMETER=VALUE,...`");
        }
        if let Some(last) = reports.last_mut().filter(|_| name != kernel) {
            last.notes.push(crate::Report::error(format!("in the instance `{name}`")));
        }
        Error::Source(diagnostics.with_reports(reports))
    }
}

/// The source's kernels in order, each replaced by its instances if it has any.
pub(super) fn requests(
    source: &Source,
    options: &Options,
    instances: &[Instance],
) -> Result<Vec<Request>, Error> {
    let (declared, only) = (declarations(source, options)?, options.frontend.kernel.as_ref());
    let find = |name: &str| {
        declared.iter().find(|kernel| kernel.name == name).ok_or_else(|| {
            Error::Options(no_such_kernel(name, declared.iter().map(|kernel| &*kernel.name)))
        })
    };
    if declared.is_empty() {
        return Err(refusal("there is no kernel to compile"));
    }
    only.map(|name| find(name)).transpose()?;
    for Instance(instance) in instances {
        check(instance, find(&instance.kernel)?, only).map_err(Error::Options)?;
    }

    let mut requests = Vec::new();
    let names = declared.iter().map(|kernel| &kernel.name);
    for name in names.filter(|&name| only.is_none_or(|only| only == name)) {
        let before = requests.len();
        requests.extend(instances.iter().filter(|it| it.0.kernel == *name).map(|it| it.0.clone()));
        if requests.len() == before {
            requests.push(Request {
                name: name.clone(),
                kernel: name.clone(),
                defines: Vec::new(),
            });
        }
    }
    for (position, Request { name, .. }) in requests.iter().enumerate() {
        if requests[..position].iter().any(|earlier| earlier.name == *name) {
            return Err(Error::Options(format!("two kernels or instances are named '{name}'")));
        }
    }
    Ok(requests)
}

fn check(instance: &Request, declared: &Declaration, only: Option<&String>) -> Result<(), String> {
    let Request { name, kernel, defines } = instance;
    if only.is_some_and(|only| only != kernel) {
        return Err(format!("the instance '{name}' is of '{kernel}', which --kernel leaves out"));
    }
    let mut given = defines.iter().filter_map(|(text, _)| text.split('=').next());
    match given.find(|given| declared.constexprs.iter().all(|known| known != given)) {
        Some(unknown) => Err(format!("'{kernel}' has no constexpr parameter '{unknown}'")),
        None => Ok(()),
    }
}

/// A Python kernel may not compile until an instance gives it values, so it is only listed.
fn declarations(source: &Source, options: &Options) -> Result<Vec<Declaration>, Error> {
    if let Kind::Python(python) = &source.0
        && let Some(declared) = workspace::with(|| python.declarations())
    {
        return Ok(declared);
    }
    let kernels = crate::kernels(source, options)?.into_iter();
    Ok(kernels
        .map(|kernel| Declaration {
            name: kernel.name,
            constexprs: Vec::new(),
            parameters: Vec::new(),
        })
        .collect())
}
