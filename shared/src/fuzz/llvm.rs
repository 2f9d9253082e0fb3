//! The fuzz targets for raw profiles, instrumented binaries and object files.

use std::hint::black_box;

use crate::coverage::{Body, line_counts, segments};
use crate::llvm::{Binary, ObjectCode, Profile};

/// The counters that every mapping is evaluated with. The first makes sums overflow.
const COUNTERS: [u64; 8] = [u64::MAX, 3, 0, 7, 1, 9, 2, 8];

/// Regions that reach this line are skipped, because counting their lines would only be slow.
const LINE_LIMIT: u32 = 1000;

/// Reads every counter of a raw profile.
pub(super) fn profile(bytes: &[u8]) -> Option<()> {
    let profile = Profile::parse(bytes).ok()?;
    for (_, range) in &profile.records {
        for counter in profile.counters(range.clone()) {
            black_box(counter);
        }
    }
    Some(())
}

/// Decodes the coverage mapping of a binary, and counts the lines of each function.
pub(super) fn mapping(bytes: &[u8]) -> Option<()> {
    let binary = Binary::parse(bytes).ok()?;
    let _ = binary.build_id();
    let _ = binary.has_crowded_counters();
    let _ = binary.symbols(|_, _| {});
    let functions = binary.functions().ok()?;
    for record in &functions.records {
        let (_, mapping) = functions.decode(record).ok()?;
        let counts = mapping.evaluate(&COUNTERS).ok()?;
        let shape = (
            &mapping.regions[..],
            &mapping.branches[..],
            &mapping.details,
        );
        let body = Body::of_shape(String::new(), shape);
        let regions = body.regions_with(&counts);
        let regions = regions.filter(|region| region.span.end.line < LINE_LIMIT);
        line_counts(&segments(regions.collect()));
    }
    Some(())
}

/// Reads the table of counters from the debug information of a binary.
pub(super) fn counter_table(bytes: &[u8]) -> Option<()> {
    let binary = Binary::parse(bytes).ok()?;
    let table = binary.counter_table(&|_| true).ok()?;
    (!table.slots.is_empty()).then_some(())
}

/// Cuts an object file, or each one in an archive, into its pieces.
pub(super) fn object_code(bytes: &[u8]) -> Option<()> {
    black_box(ObjectCode::read_all(bytes).ok()?);
    Some(())
}
