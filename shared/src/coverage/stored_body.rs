//! How saved runs and the index hold a body.
//!
//! That is as its name, regions, branches and counts, which is the form of version 1. A body that has
//! [`Details`] has them at the end of its name, as JSON after a NUL.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::body::Body;
use crate::llvm::Details;

/// No symbol holds this.
const BEFORE_DETAILS: char = '\0';

impl Serialize for Body {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut name = self.name.clone();
        if self.details != Details::default() {
            name.push(BEFORE_DETAILS);
            name += &serde_json::to_string(&self.details).map_err(ser::Error::custom)?;
        }
        (name, &self.regions, &self.branches, &self.counts).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Body {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (mut name, regions, branches, counts): (String, _, _, _) =
            Deserialize::deserialize(input)?;
        let mut details = Details::default();
        if let Some((plain, json)) = name.split_once(BEFORE_DETAILS) {
            details = serde_json::from_str(json).map_err(de::Error::custom)?;
            name.truncate(plain.len());
        }
        Ok(Self {
            name,
            regions,
            branches,
            details,
            counts,
        })
    }
}
