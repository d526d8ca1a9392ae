//! Gemini's rewinds, which it records as the id of the first prompt that was taken back.

use serde::Deserialize;

use crate::transcript::Turns;

#[derive(Deserialize)]
struct Line {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
}

pub(super) fn track(turns: &mut Turns, line: &str) {
    let Ok(Line { id, kind, rewind_to }) = serde_json::from_str(line) else { return };
    if let Some(turn) = rewind_to.and_then(|id| turns.of_line(&id)) {
        turns.take_back(turn);
    }
    // A message is written again each time that it changes.
    if let Some(id) = id.filter(|id| kind.as_deref() == Some("user") && turns.of_line(id).is_none())
    {
        turns.begin(turns.current());
        turns.name_line(&id);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::gemini::Gemini;
    use crate::test_support::{TIME, kept_words};

    #[test]
    fn a_prompt_that_was_rewound_to_is_left_out_with_all_after_it() {
        let message = |kind: &str, id: &str| json!({"id": id, "timestamp": TIME, "type": kind, "content": id});
        let lines = [
            json!({"sessionId": "s", "kind": "main"}),
            message("user", "a"),
            message("gemini", "b"),
            message("user", "c"),
            message("gemini", "d"),
            message("user", "e"),
            json!({"$rewindTo": "c"}),
            message("user", "f"),
        ];
        assert_eq!(kept_words(&Gemini, &lines), "a b f");
    }
}
