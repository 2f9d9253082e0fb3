//! The files of one function: its own, and one for each use of a macro, however deep.

use std::iter::successors;

use super::error::{Malformed, Result};
use super::expressions::Term;
use super::regions::{Content, StoredRegion};
use crate::source::Span;

/// A span in one of a function's files.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) file: usize,
    pub(super) span: Span,
}

/// The regions of each file. The first file is the function's own.
pub(super) struct MacroTree {
    pub(super) files: Vec<Vec<StoredRegion>>,
    /// Where each file is expanded.
    uses: Vec<Option<Site>>,
}

impl MacroTree {
    pub(super) fn new(files: Vec<Vec<StoredRegion>>) -> Result<Self> {
        let mut uses = vec![None; files.len()];
        for (file, regions) in files.iter().enumerate() {
            for &StoredRegion { span, content } in regions {
                if let Content::Expansion(expanded) = content {
                    let site = uses.get_mut(expanded).ok_or(Malformed::UnlistedFile)?;
                    *site = Some(Site { file, span });
                }
            }
        }
        Ok(Self { files, uses })
    }

    /// Every region of every file, with its place.
    pub(super) fn regions(&self) -> impl Iterator<Item = (Site, Content)> {
        self.files.iter().enumerate().flat_map(|(file, regions)| {
            let regions = regions.iter();
            regions.map(move |&StoredRegion { span, content }| (Site { file, span }, content))
        })
    }

    /// A site, the use of the macro that it is in, and so on out to the function's own file.
    pub(super) fn outwards(&self, site: Site) -> impl Iterator<Item = Site> {
        // Only damage can make the uses form a ring, and this bound ends it.
        successors(Some(site), |site| self.uses[site.file]).take(self.files.len())
    }

    /// The text in the function's own file that a site comes from.
    pub(super) fn in_own_file(&self, site: Site) -> Option<Span> {
        let own = self.outwards(site).find(|site| site.file == 0)?;
        Some(own.span)
    }

    /// The use of a macro has the count of the macro's first region.
    pub(super) fn term_of(&self, mut content: Content) -> Term {
        for _ in 0..self.files.len() {
            if let Content::Expansion(file) = content
                && let Some(first) = self.files[file].first()
            {
                content = first.content;
            } else {
                break;
            }
        }
        content.term()
    }
}
