//! The switches that users set.

/// The effective settings.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    /// Whether tool calls are observed and learned from.
    pub capture: bool,
    /// The least score at which a lesson becomes a memory.
    pub capture_threshold: f32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { capture: true, capture_threshold: 0.6 }
    }
}

impl Settings {
    /// Reads the `CS_*` variables, with a warning for each value that makes no sense.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> (Self, Vec<String>) {
        let (mut settings, mut warnings) = (Self::default(), Vec::new());
        let value = |name| variable(name).map(|value| value.trim().to_ascii_lowercase());
        match value("CS_TOOL_CAPTURE_ENABLED").as_deref() {
            None | Some("" | "true" | "1" | "yes" | "on") => {}
            Some("false" | "0" | "no" | "off") => settings.capture = false,
            Some(other) => {
                warnings.push(format!("CS_TOOL_CAPTURE_ENABLED is {other:?}, not true or false"));
            }
        }
        if let Some(text) = value("CS_CAPTURE_THRESHOLD").filter(|text| !text.is_empty()) {
            match text.parse::<f32>() {
                Ok(number) if number.is_finite() => {
                    settings.capture_threshold = number.clamp(0.0, 1.0);
                }
                _ => warnings.push(format!("CS_CAPTURE_THRESHOLD is {text:?}, not a number")),
            }
        }
        (settings, warnings)
    }
}
