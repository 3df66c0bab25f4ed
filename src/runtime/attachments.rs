//! State that a higher layer keeps with a queue or context, such as the saved tuning.

use std::any::Any;
use std::sync::{Arc, Mutex};

use super::lock;

/// At most one value of each type.
#[derive(Default)]
pub(super) struct Attachments(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Attachments {
    pub(super) fn get<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let mut values = lock(&self.0);
        let found = values.iter().find(|value| value.is::<T>());
        let found = found.and_then(|value| Arc::clone(value).downcast().ok());
        found.unwrap_or_else(|| {
            let value = Arc::new(T::default());
            values.push(value.clone());
            value
        })
    }
}
