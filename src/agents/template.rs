//! Fills in the names, such as `$text`, in the JSON of a description.

use serde_json::Value;

/// A string that is just a name becomes that name's value, and a key whose value is then null is
/// left out. A name inside a longer string is replaced as text. A value is never searched for
/// names, so text from a guarded file stays as it is.
pub fn fill(template: &Value, values: &[(&str, Value)]) -> Value {
    match template {
        Value::String(text) => match values.iter().find(|(name, _)| name == text) {
            Some((_, value)) => value.clone(),
            None => fill_text(text, values).into(),
        },
        Value::Array(items) => items.iter().map(|item| fill(item, values)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), fill(field, values)))
            .filter(|(_, field)| !field.is_null())
            .collect(),
        other => other.clone(),
    }
}

fn fill_text(text: &str, values: &[(&str, Value)]) -> String {
    let Some(((name, value), others)) = values.split_first() else {
        return text.to_owned();
    };
    let parts: Vec<_> = text
        .split(name)
        .map(|part| fill_text(part, others))
        .collect();
    parts.join(value.as_str().unwrap_or_default())
}
