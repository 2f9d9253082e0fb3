//! The values of options, read alike from a flag and from a manifest.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use serde::de::{self, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::harness::TestId;
use crate::harness::report::Format;
use crate::system::Digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Isolate {
    Binary,
    Test,
}

pub(crate) trait Value: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

/// A value with the text that it was given as, which is how it is shown again.
#[derive(Clone)]
pub(crate) struct Written<T> {
    pub(super) text: String,
    pub(crate) value: T,
}

impl<T: Value> FromStr for Written<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self {
            value: T::parse(text)?,
            text: text.to_owned(),
        })
    }
}

impl<T> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}

impl<'de, T: Value> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse()
            .map_err(|cause| de::Error::custom(format!("invalid value `{text}`: {cause}")))
    }
}

/// A list, for which one string may stand.
pub(super) fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct Visitor<T>(std::marker::PhantomData<T>);

    impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string or a list of strings")
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(de::value::StrDeserializer::new(text))?])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(items))
        }
    }

    deserializer.deserialize_any(Visitor(std::marker::PhantomData))
}

/// A guard's list. An empty one allows nothing, as `none` does.
pub(super) fn allowed<'de, D: Deserializer<'de>, T: Value>(
    deserializer: D,
) -> Result<Vec<Written<T>>, D::Error> {
    let list = one_or_many(deserializer)?;
    if list.is_empty() {
        Ok(vec!["none".parse().map_err(de::Error::custom)?])
    } else {
        Ok(list)
    }
}

/// A path, a program's name, or `none`.
#[derive(Clone)]
pub(super) struct Place;

impl Value for Place {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" => Err("expected a path, or none".to_owned()),
            _ if text.contains('*') => {
                Err("there are no wildcards here; a folder stands for all that is in it".to_owned())
            }
            _ => Ok(Self),
        }
    }
}

impl Value for crate::guard::NetRule {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse()
    }
}

impl Value for regex::Regex {
    fn parse(text: &str) -> Result<Self, String> {
        Self::new(text).map_err(|error| error.to_string())
    }
}

impl Value for Duration {
    fn parse(text: &str) -> Result<Self, String> {
        let duration = humantime::parse_duration(text)
            .ok()
            .filter(|duration| !duration.is_zero());
        duration.ok_or_else(|| {
            "expected a time above zero with a unit, such as 500ms, 30s or 2m".to_owned()
        })
    }
}

impl Value for ByteSize {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse()
            .map_err(|_| "expected a size, such as 512KiB, 10MiB or 1GiB".to_owned())
    }
}

impl Value for regex::bytes::Regex {
    fn parse(text: &str) -> Result<Self, String> {
        Self::new(text).map_err(|error| error.to_string())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Partition {
    share: u64,
    shares: u64,
}

impl Partition {
    /// By the test's name alone, so that adding a test moves no other.
    pub(crate) fn has(self, test: &TestId) -> bool {
        Digest::of(format!("{} {}", test.binary, test.name)).short() % self.shares + 1 == self.share
    }
}

impl Value for Partition {
    fn parse(text: &str) -> Result<Self, String> {
        // nextest's spelling of the same thing.
        let numbers = text.strip_prefix("hash:").unwrap_or(text).split_once('/');
        let partition = numbers.and_then(|(share, shares)| {
            Some(Self {
                share: share.parse().ok()?,
                shares: shares.parse().ok()?,
            })
        });
        partition
            .filter(|p| (1..=p.shares).contains(&p.share))
            .ok_or_else(|| "expected K/N, with K from 1 to N".to_owned())
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReporterChoice {
    pub format: Format,
    pub path: Option<PathBuf>,
}

impl Value for ReporterChoice {
    fn parse(text: &str) -> Result<Self, String> {
        let (name, path) = text
            .split_once('=')
            .map_or((text, None), |(name, path)| (name, Some(path)));
        let format = match name {
            _ if path == Some("") => return Err("expected a path after the `=`".to_owned()),
            "spec" => Format::Spec,
            "dot" => Format::Dot,
            "tap" => Format::Tap,
            "junit" => Format::Junit,
            "json" => Format::Json,
            _ => return Err("expected spec, dot, tap, junit or json".to_owned()),
        };
        Ok(Self {
            format,
            path: path.map(PathBuf::from),
        })
    }
}
