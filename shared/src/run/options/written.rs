//! Reads the value of an option alike from a flag and from a manifest.

use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde::de::value::{SeqAccessDeserializer, StrDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The value with which a guard's list allows nothing.
pub(super) const ALLOW_NOTHING: &str = "none";

/// A type that an option's text can be read as.
pub(crate) trait OptionValue: Sized {
    /// The error tells the user what was expected.
    fn parse(text: &str) -> Result<Self, String>;
}

/// A value with the text that it was given as, which is how it is shown again.
#[derive(Clone)]
pub(crate) struct Written<T> {
    pub(super) text: String,
    pub(crate) value: T,
}

impl<T: OptionValue> FromStr for Written<T> {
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

impl<'de, T: OptionValue> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse()
            .map_err(|cause| de::Error::custom(format!("invalid value `{text}`: {cause}")))
    }
}

/// Reads a list, or one string that stands for a list of one.
pub(super) fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(OneOrMany(PhantomData))
}

/// Reads a guard's list. An empty one allows nothing, as `none` does.
pub(super) fn allowed<'de, D: Deserializer<'de>, T: OptionValue>(
    deserializer: D,
) -> Result<Vec<Written<T>>, D::Error> {
    let mut list = one_or_many(deserializer)?;
    if list.is_empty() {
        list.push(ALLOW_NOTHING.parse().map_err(de::Error::custom)?);
    }
    Ok(list)
}

struct OneOrMany<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for OneOrMany<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![T::deserialize(StrDeserializer::new(text))?])
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}
