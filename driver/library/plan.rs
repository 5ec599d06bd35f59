//! Which kernels a library holds, under which names and with which constants.

use std::str::FromStr;

use oven_abi::over::is_always_flat;
use oven_frontend::{Declaration, no_such_kernel};

use super::names::is_word;
use super::refusal;
use crate::{ArgumentType, Define, Error, Options, Source};

/// A kernel with values for its `constexpr` parameters and types for its others, parsed from
/// `NAME=KERNEL:TILE=32,x=f16[:,:]`.
#[derive(Clone)]
pub(crate) struct Instance {
    name: String,
    kernel: String,
    /// Each is `PARAMETER=VALUE`.
    settings: Vec<String>,
}

/// The dimensions of the shape that a kernel is launched over, parsed from `NAME=2`, or `2` for all.
#[derive(Clone)]
pub(crate) struct Rank(Option<String>, usize);

/// What one entry of the table is to be.
#[derive(Default)]
pub(super) struct Request {
    pub name: String,
    pub kernel: String,
    /// Each with its text.
    pub defines: Vec<(String, Define)>,
    types: Vec<(String, ArgumentType)>,
    /// That of the shape which it takes in place of a grid.
    pub rank: Option<usize>,
}

impl FromStr for Rank {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, rank) = text.rsplit_once('=').unzip();
        let rank = rank.unwrap_or(text).parse().ok().filter(|&rank| rank <= 8);
        Ok(Self(name.map(Into::into), rank.ok_or("expected N or NAME=N, with N up to 8")?))
    }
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
        let settings = values.into_iter().flat_map(ArgumentType::split).map(|it| it.trim().into());
        let settings: Vec<String> = settings.collect();
        for setting in settings.iter().filter(|it| as_type(it).is_err()) {
            setting.parse::<Define>()?;
        }
        Ok(Self { name: name.into(), kernel: kernel.into(), settings })
    }
}

fn as_type(setting: &str) -> Result<(String, ArgumentType), String> {
    let (name, text) = setting.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), text.parse()?))
}

impl Request {
    /// Its own values come last, and so override those of `-D`.
    pub fn options(&self, shared: &Options) -> Options {
        let defines = self.defines.iter().map(|(_, define)| define.clone());
        let options = defines.fold(shared.clone(), Options::define).kernel(&self.kernel);
        let options =
            self.types.iter().fold(options, |it, (name, ty)| it.argument_type(name, ty.clone()));
        self.rank.into_iter().fold(options, |it, rank| it.over(rank, is_always_flat(rank)))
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
    ranks: &[Rank],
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
    let request = |it: &Instance| request(it, find(&it.kernel)?, only).map_err(Error::Options);
    let mut instances = instances.iter().map(request).collect::<Result<Vec<_>, _>>()?;

    let mut requests = Vec::new();
    let names = declared.iter().map(|kernel| &kernel.name);
    for name in names.filter(|&name| only.is_none_or(|only| only == name)) {
        let before = requests.len();
        requests.extend(instances.extract_if(.., |it| it.kernel == *name));
        if requests.len() == before {
            requests.push(Request {
                name: name.clone(),
                kernel: name.clone(),
                ..Request::default()
            });
        }
    }
    for Rank(name, rank) in ranks {
        let is_meant =
            |it: &&mut Request| name.iter().all(|name| [&it.name, &it.kernel].contains(&name));
        if requests.iter_mut().filter(is_meant).map(|it| it.rank = Some(*rank)).count() == 0 {
            let names = requests.iter().map(|it| it.name.as_str());
            return Err(Error::Options(no_such_kernel(name.as_deref().unwrap_or_default(), names)));
        }
    }
    for (position, Request { name, .. }) in requests.iter().enumerate() {
        if requests[..position].iter().any(|earlier| earlier.name == *name) {
            return Err(Error::Options(format!("two kernels or instances are named '{name}'")));
        }
    }
    Ok(requests)
}

fn request(
    instance: &Instance,
    declared: &Declaration,
    only: Option<&String>,
) -> Result<Request, String> {
    let Instance { name, kernel, settings } = instance;
    if only.is_some_and(|only| only != kernel) {
        return Err(format!("the instance '{name}' is of '{kernel}', which --kernel leaves out"));
    }
    let mut request = Request { name: name.clone(), kernel: kernel.clone(), ..Request::default() };
    for setting in settings {
        let given = setting.split('=').next().unwrap_or_default();
        let is_parameter = declared.parameters.iter().any(|(known, _)| known == given);
        match as_type(setting) {
            _ if declared.constexprs.iter().any(|known| known == given) => {
                request.defines.push((setting.clone(), setting.parse()?));
            }
            Ok(ty) if is_parameter => request.types.push(ty),
            _ => return Err(format!("'{kernel}' has no constexpr parameter '{given}'")),
        }
    }
    Ok(request)
}

/// A Python kernel may not compile until an instance gives it values, so it is only listed.
fn declarations(source: &Source, options: &Options) -> Result<Vec<Declaration>, Error> {
    if let Some(declared) = source.declarations() {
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
