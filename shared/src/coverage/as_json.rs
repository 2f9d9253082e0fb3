//! Stores a field as the bytes of its JSON, inside a format that has no field names.

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use serde_bytes::ByteBuf;

pub(super) fn serialize<T: Serialize, S: Serializer>(value: &T, out: S) -> Result<S::Ok, S::Error> {
    let json = serde_json::to_vec(value).map_err(ser::Error::custom)?;
    out.serialize_bytes(&json)
}

pub(super) fn deserialize<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    input: D,
) -> Result<T, D::Error> {
    let json = ByteBuf::deserialize(input)?;
    serde_json::from_slice(&json).map_err(de::Error::custom)
}
