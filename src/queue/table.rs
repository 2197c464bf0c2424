//! Laying out text for a terminal.

use std::io::Write;

use anyhow::Result;

use crate::report::printable;

/// Each value beside its label.
pub fn write_fields(
    fields: impl IntoIterator<Item = (&'static str, String)>,
    out: &mut impl Write,
) -> Result<()> {
    for (label, value) in fields {
        writeln!(out, "{label:9} {}", printable(&value))?;
    }
    Ok(())
}

/// Columns that are as wide as all that has been written so far needs.
pub struct Table<const N: usize> {
    heading: Option<[String; N]>,
    widths: [usize; N],
}

impl<const N: usize> Table<N> {
    pub fn new(heading: [&str; N]) -> Self {
        Self { heading: Some(heading.map(String::from)), widths: [0; N] }
    }

    pub fn write(&mut self, rows: Vec<[String; N]>, out: &mut impl Write) -> Result<()> {
        let rows: Vec<_> =
            self.heading.take_if(|_| !rows.is_empty()).into_iter().chain(rows).collect();
        for row in &rows {
            self.widths =
                std::array::from_fn(|column| self.widths[column].max(row[column].chars().count()));
        }
        for row in &rows {
            let cells: Vec<_> =
                row.iter().zip(self.widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            writeln!(out, "{}", cells.join("  ").trim_end())?;
        }
        Ok(())
    }
}
