//! How a result's status is written in JSON.
//!
//! Scripts rely on `status` being one of four names. So a finding is stored under the one that
//! claims nothing, `unproven`, and a further field tells it apart.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Status;

#[derive(Serialize, Deserialize)]
struct Stored {
    status: Status,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    finding: bool,
}

pub(super) fn serialize<S: Serializer>(status: &Status, serializer: S) -> Result<S::Ok, S::Error> {
    Stored { status: *status, finding: *status == Status::Finding }.serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    Ok(match Stored::deserialize(deserializer)? {
        Stored { status: Status::Unproven, finding: true } => Status::Finding,
        Stored { status, .. } => status,
    })
}
