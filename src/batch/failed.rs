//! `--failed-to`: the items to run again.

use std::ffi::OsStr;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use super::Items;
use crate::streams::{Slice, Spool};
use crate::supervisor::{OutputSink, Outputs};
use crate::sys;

/// It is written at the end, so that a batch that is killed leaves nothing behind.
pub struct FailedList {
    items: BufWriter<Spool>,
    separator: u8,
    target: Target,
    failure: Option<anyhow::Error>,
}

enum Target {
    /// A pipe, a device or an inherited descriptor.
    Stream(Rc<OutputSink>),
    File {
        path: PathBuf,
        is_input: bool,
    },
}

impl FailedList {
    /// Checks that it can be written, before anything runs.
    pub fn create(
        path: &Path,
        input: &Items,
        outputs: &Outputs,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let target = Target::open(path, input, outputs, deadline)
            .with_context(|| format!("cannot write the --failed-to list {}", path.display()))?;
        let items = BufWriter::new(Spool::new(None));
        Ok(Self { items, separator: input.separator().byte(), target, failure: None })
    }

    pub fn add(&mut self, item: &OsStr) {
        // A spool refuses nothing.
        let _ = self.items.write_all(&[item.as_encoded_bytes(), &[self.separator]].concat());
    }

    pub fn add_rest_of(&mut self, input: &mut Items) -> Result<()> {
        input.copy_rest(&mut self.items)
    }

    pub fn commit(&mut self, input: &mut Items) {
        let _ = self.items.flush();
        let items = std::mem::replace(self.items.get_mut(), Spool::new(None)).into();
        match &self.target {
            Target::Stream(sink) => sink.deliver(items),
            Target::File { path, is_input } => {
                self.failure = replace(path, items, is_input.then_some(input)).err()
            }
        }
    }

    /// For a stream, this is known only once the outputs have been drained.
    pub fn failure(&self) -> Option<String> {
        match &self.target {
            Target::Stream(sink) => {
                Some(format!("cannot write all of the --failed-to list: {}", sink.loss()?))
            }
            Target::File { .. } => Some(format!(
                "cannot write the --failed-to list, so it is unchanged: {:#}",
                self.failure.as_ref()?
            )),
        }
    }
}

impl Target {
    fn open(
        path: &Path,
        input: &Items,
        outputs: &Outputs,
        deadline: Option<Instant>,
    ) -> io::Result<Self> {
        // A descriptor may lead to a regular file, which is still not ours to replace.
        if sys::own_output(path).is_some()
            || path.starts_with("/dev/fd")
            || fs::metadata(path).is_ok_and(|status| !status.is_file())
        {
            return outputs.open(path, deadline).map(Self::Stream);
        }
        // Through any link, so that the link survives.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        tempfile::tempfile_in(path.parent().unwrap_or(&path))?;
        Ok(Self::File { is_input: input.is_at(&path), path })
    }
}

/// `input` is given if it is the file being replaced, to keep what was appended to it meanwhile.
fn replace(path: &Path, items: Slice, mut input: Option<&mut Items>) -> Result<()> {
    ensure!(
        input.as_ref().is_none_or(|input| input.is_at(path)),
        "another program replaced or removed it during the batch"
    );
    let kept = fs::metadata(path).ok().map(|status| status.permissions());
    let mut builder = tempfile::Builder::new();
    if let Some(permissions) = kept.clone().or(sys::usual_permissions()) {
        builder.permissions(permissions);
    }
    let mut file =
        builder.prefix(".retry-").append(true).tempfile_in(path.parent().unwrap_or(path))?;
    if let Some(permissions) = kept {
        // The umask is for new files. Some file systems have no modes to set.
        let _ = file.as_file().set_permissions(permissions);
    }
    items.copy_to(&mut file)?;
    if let Some(input) = &mut input {
        input.copy_appended(&mut file)?;
        input.let_be_replaced()?;
    }
    file.as_file().sync_all()?;
    let mut file = file.persist(path)?;
    input.map_or(Ok(()), |input| input.copy_appended(&mut file))
}
