//! `add`: storing one job, or one for each item of a list.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::hold::Holds;
use super::job::JobId;
use super::store::{Added, Addition, NewJob, Store};
use crate::batch::{Items, Separator, Template};
use crate::report::{Level, Logger};
use crate::sys::Watch;

/// Names and keys are indexed, and MySQL's indexes are short.
const LONGEST_LABEL: usize = 255;

/// What the user calls the jobs.
pub struct Labels {
    pub name: Option<String>,
    /// With a list, `{}` in it stands for the item.
    pub key: Option<String>,
}

pub fn check_label(text: &str) -> Result<String> {
    ensure!(
        (1..=LONGEST_LABEL).contains(&text.len()),
        "it must be from 1 to {LONGEST_LABEL} bytes long"
    );
    ensure!(!text.contains('\0'), "it cannot have a NUL byte");
    Ok(text.into())
}

impl Labels {
    /// The name of a job that runs this program.
    pub fn name_for<'a>(&'a self, program: Option<&'a OsStr>) -> Cow<'a, str> {
        let program = program.map(Path::new).and_then(Path::file_name).unwrap_or_default();
        self.name.as_deref().map_or_else(|| program.to_string_lossy(), Cow::from)
    }

    pub fn job(&self, argv: Vec<OsString>, item: Option<OsString>) -> Result<NewJob> {
        let name = check_label(&self.name_for(argv.first().map(OsString::as_os_str)))
            .context("the program's name will not do as the job's; give --name")?;
        let key = match (&self.key, &item) {
            (Some(key), Some(item)) => {
                let item =
                    item.to_str().context("an item that is not UTF-8 cannot be part of a --key")?;
                Some(
                    check_label(&key.replace("{}", item))
                        .context("cannot make a --key of an item")?,
                )
            }
            (key, _) => key.clone(),
        };
        Ok(NewJob { name, key, argv, item })
    }
}

pub struct List {
    pub path: PathBuf,
    pub separator: Separator,
    pub template: Template,
    pub labels: Labels,
}

impl List {
    /// Prints each id once it is on disk. A file is checked first, so that a bad line adds nothing.
    pub fn add(
        &self,
        open: impl FnOnce() -> Result<Store>,
        addition: &Addition,
        logger: Logger,
        out: &mut impl Write,
    ) -> Result<()> {
        let mut items = Items::open(&self.path, self.separator)?;
        if items.is_file() {
            self.in_batches(&mut items, |_| Ok(()))?;
            items.rewind()?;
        }
        let mut store = open()?;
        let mut is_first = true;
        self.in_batches(&mut items, |jobs| {
            let added = store.add(addition, jobs)?;
            print_ids(&added, out)?;
            if std::mem::take(&mut is_first) {
                explain_hold(&mut store, added[0].id, logger);
            }
            Ok(())
        })
    }

    /// A batch ends when it is full, or when a pipe has no more for now.
    fn in_batches(
        &self,
        items: &mut Items,
        mut take: impl FnMut(&[NewJob]) -> Result<()>,
    ) -> Result<()> {
        const MOST_BYTES: usize = 4 << 20;
        let (mut batch, mut bytes) = (Vec::new(), 0);
        loop {
            let next = items.next_item().and_then(|item| {
                item.map(|item| self.labels.job(self.template.fill(&item.text), Some(item.text)))
                    .transpose()
            });
            let is_dry = !matches!(next, Ok(Some(_)));
            let goes_on = next.is_ok() && (!is_dry || items.source().is_some_and(Watch::is_ready));
            if !batch.is_empty() && (!goes_on || batch.len() == Store::BATCH || bytes > MOST_BYTES)
            {
                take(&batch)?;
                batch.clear();
                bytes = 0;
            }
            match (next?, items.source()) {
                (Some(job), _) => {
                    bytes += job.argv.iter().map(|word| word.len()).sum::<usize>();
                    batch.push(job);
                }
                (None, Some(_)) => items.wait_and_read()?,
                (None, None) => return Ok(()),
            }
        }
    }
}

pub fn print_ids(added: &[Added], out: &mut impl Write) -> Result<()> {
    let lines: String = added.iter().map(|job| format!("{}\n", job.id)).collect();
    let last = added.last().map_or(0, |job| job.id);
    let printed = out.write_all(lines.as_bytes()).and_then(|()| out.flush());
    printed.with_context(|| format!("job {last} is stored, but its id cannot be printed"))
}

/// Says so if something keeps a new job from running. The job is stored, so no error matters here.
pub fn explain_hold(store: &mut Store, id: JobId, logger: Logger) {
    let mut hold = || {
        let job = store.job(id).ok()?;
        Holds::read(store, [job.group()]).ok()?.of_job(&job)
    };
    if logger.is_enabled(Level::Warning)
        && let Some(hold) = hold()
    {
        logger.log_now(Level::Warning, &format!("job {id} waits: {}", hold.advice()));
    }
}
