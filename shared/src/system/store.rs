//! The envelope of everything that is kept between runs: a line `covsnap KIND VERSION`, a CRC-32 and the value.
//!
//! The value is `postcard`, which has no field names, so any change to a stored type needs a new version.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::system::{Error, Result, files};

pub(crate) trait Stored: Serialize + DeserializeOwned {
    const KIND: &str;
    const VERSION: u32;

    fn encode(&self) -> Vec<u8> {
        let value = postcard::to_stdvec(self).expect("stored types are plain data");
        let head = format!("covsnap {} {}\n", Self::KIND, Self::VERSION);
        [
            head.as_bytes(),
            &crc32fast::hash(&value).to_le_bytes(),
            &value,
        ]
        .concat()
    }

    fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = || "it is damaged or cut short".to_owned();
        let rest = bytes.strip_prefix(format!("covsnap {} ", Self::KIND).as_bytes());
        let rest = rest.ok_or_else(|| format!("it is not a covsnap {}", Self::KIND))?;
        let end = rest
            .iter()
            .take(12)
            .position(|&byte| byte == b'\n')
            .ok_or_else(damaged)?;
        let version: u32 = String::from_utf8_lossy(&rest[..end])
            .parse()
            .map_err(|_| damaged())?;
        if version != Self::VERSION {
            return Err(format!(
                "it has format version {version}, and this release reads {}",
                Self::VERSION
            ));
        }
        let (sum, value) = rest[end + 1..].split_first_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(value) != u32::from_le_bytes(*sum) {
            return Err(damaged());
        }
        postcard::from_bytes(value).map_err(|_| damaged())
    }

    fn store(&self, path: &Path) -> Result<()> {
        files::write_file(path, &self.encode())
    }

    /// `None` when there is no such file.
    fn restore(path: &Path) -> Result<Option<Self>> {
        let decoded = files::read_if_present(path)?
            .map(|bytes| Self::decode(&bytes))
            .transpose();
        decoded.map_err(|cause| Error::input(format!("cannot read {}: {cause}", path.display())))
    }
}
