//! The binaries and the source files together, which is all that counting needs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use super::block_bodies;
use super::bodies::Bodies;
use super::body_id::CountsByBody;
use super::catalog::Catalog;
use super::counter_sums::{CounterSums, Owner};
use super::forks::warn_of_forks;
use super::relocation::Relocation;
use super::source_record::{seen_sources, with_doctests};
use super::sources::{Sources, warn_of_negative_count};
use super::survey::survey;
use crate::build::Compilations;
use crate::coverage::{Holders, Run};
use crate::system::{Host, Result};
use crate::workspace::Workspace;

/// The code that is measured, and the counts that have been added to it so far.
///
/// Reading it depends on no test, so that can be done while the tests run.
pub(crate) struct MeasuredCode<'a> {
    /// The binaries. After loading more of them, call [`Self::reset_bodies`].
    pub(crate) catalog: Catalog,
    /// The functions of those binaries, which hold the counts.
    pub(crate) bodies: Bodies,
    pub(super) sources: Sources<'a>,
}

impl<'a> MeasuredCode<'a> {
    /// Reads the binaries and the source files in parallel.
    pub(crate) fn read(workspace: &'a Workspace, binaries: &[PathBuf]) -> Result<Self> {
        Self::read_relocated(workspace, binaries, Relocation::default())
    }

    /// The same for binaries that may have been built in another checkout.
    pub(crate) fn read_relocated(
        workspace: &'a Workspace,
        binaries: &[PathBuf],
        relocation: Relocation,
    ) -> Result<Self> {
        let (loaded, sources) =
            rayon::join(|| load(binaries, relocation), || Sources::read(workspace));
        let (catalog, bodies) = loaded?;
        Self::new(catalog, bodies, sources)
    }

    /// Reads the binaries, for a caller that already has the source files.
    pub(crate) fn with_sources(sources: Sources<'a>, binaries: &[PathBuf]) -> Result<Self> {
        let (catalog, bodies) = load(binaries, Relocation::default())?;
        Self::new(catalog, bodies, sources)
    }

    fn new(catalog: Catalog, mut bodies: Bodies, sources: Sources<'a>) -> Result<Self> {
        block_bodies::add(&mut bodies, &sources, &catalog)?;
        Ok(Self {
            catalog,
            bodies,
            sources,
        })
    }

    /// Takes the bodies afresh from the catalog, with every count at zero.
    pub(crate) fn reset_bodies(&mut self) -> Result<()> {
        self.bodies = self.catalog.bodies();
        block_bodies::add(&mut self.bodies, &self.sources, &self.catalog)
    }

    /// For each binary that ran and is not in the catalog, the name of a profile that it wrote.
    pub(crate) fn unknown_profiles<'s>(&self, sums: &'s CounterSums) -> Vec<&'s str> {
        sums.binaries
            .iter()
            .filter(|(id, _)| !self.catalog.knows(id))
            .map(|(_, profile)| profile.as_str())
            .collect()
    }

    /// Turns counters into the counts of bodies, without adding them to anything.
    pub(crate) fn evaluate(&self, sums: &CounterSums) -> Result<CountsByBody> {
        self.catalog.evaluate(sums, &self.bodies)
    }

    /// Adds counters to the bodies' counts, and warns of the profiles that were lost.
    pub(crate) fn add(&mut self, sums: &CounterSums, host: &dyn Host) -> Result<()> {
        for warning in &sums.losses {
            host.warn(warning);
        }
        for id in sums.binaries.keys() {
            if self
                .bodies
                .blocks
                .get(id)
                .is_some_and(|map| !map.is_empty())
                && !sums.counters.contains_key(&Owner::Blocks(id.clone()))
                && let Some(path) = self.catalog.path_of(id)
            {
                host.warn(&format!(
                    "{} left no block counters, so what it ran of bodies that a macro wraps is not counted",
                    path.display()
                ));
            }
        }
        for (id, counts) in self.evaluate(sums)? {
            self.bodies[id].add(&counts);
        }
        Ok(())
    }

    /// Makes a run of the counts in `packages`. `began` is when the compiler started to read them.
    pub(crate) fn to_run(
        &self,
        packages: BTreeSet<String>,
        compilations: &Compilations,
        began: SystemTime,
        host: &dyn Host,
    ) -> Result<Run> {
        let mut run = self
            .sources
            .run_of(&self.bodies, packages, compilations, began, host)?;
        run.provenance.holders = self.holders();
        run.provenance.unmeasured = survey(&self.sources, &self.bodies, compilations, &run);
        run.provenance.seen = seen_sources(&self.sources, &run);
        run.provenance.with_doctests = with_doctests(&self.sources, &run);
        Ok(run)
    }

    /// Adds the counts to a run that was made of the same binaries, and so has all that counts.
    pub(crate) fn add_to(&self, run: &mut Run, host: &dyn Host) {
        let workspace = self.sources.workspace;
        for file in &self.bodies.files {
            let key = workspace.relative(&file.path);
            if let Some(counted) = run.files.get_mut(&key) {
                warn_of_negative_count(&key, &file.bodies, host);
                counted.add_bodies(file.bodies.clone());
            }
        }
        warn_of_forks(&self.sources.modules, &self.bodies, run, workspace, host);
    }

    /// The binaries of each file that has a body.
    fn holders(&self) -> Holders {
        let mut files = BTreeMap::new();
        for file in &self.bodies.files {
            if let Some(indices) = self.catalog.holders.get(file.path.as_os_str()) {
                files.insert(self.sources.workspace.relative(&file.path), indices.clone());
            }
        }
        Holders::new(&self.catalog.names, files)
    }
}

fn load(binaries: &[PathBuf], relocation: Relocation) -> Result<(Catalog, Bodies)> {
    let mut catalog = Catalog::default();
    catalog.relocation = relocation;
    catalog.load(binaries)?;
    let bodies = catalog.bodies();
    Ok((catalog, bodies))
}
