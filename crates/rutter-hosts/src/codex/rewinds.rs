//! Codex's rewinds, which it records as the number of turns that were rolled back.

use serde_json::Value;

use crate::transcript::{Turn, Turns};

/// Only a line with one of these is worth parsing.
const MARKERS: [&str; 3] = ["\"user_message\"", "\"UserMessage\"", "\"thread_rolled_back\""];

pub(super) fn tracker() -> impl FnMut(&mut Turns, &str) {
    // Some clients write each prompt in both formats. This says in which one the last came alone.
    let mut was_item = None;
    move |turns: &mut Turns, line: &str| {
        if !MARKERS.iter().any(|marker| line.contains(marker)) {
            return;
        }
        let Ok(line) = line.parse::<Value>() else { return };
        let payload = &line["payload"];
        let is_item =
            payload["type"] == "item_completed" && payload["item"]["type"] == "UserMessage";
        if is_item || payload["type"] == "user_message" {
            if was_item.take() != Some(!is_item) {
                was_item = Some(is_item);
                turns.begin(turns.current());
            }
        } else if payload["type"] == "thread_rolled_back" {
            let mut count = payload["num_turns"].as_u64().unwrap_or_default();
            while count > 0 && turns.current() != Turn::OPENING {
                turns.take_back(turns.current());
                count -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::codex::Codex;
    use crate::test_support::{TIME, kept_words};

    #[test]
    fn turns_that_were_rolled_back_are_left_out() {
        let event =
            |payload: Value| json!({"timestamp": TIME, "type": "event_msg", "payload": payload});
        let lines_of = |step: &str| match step.parse::<u64>() {
            Ok(count) => vec![event(json!({"type": "thread_rolled_back", "num_turns": count}))],
            Err(_) => vec![
                event(json!({"type": "user_message", "message": step})),
                event(
                    json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": step}]}}),
                ),
            ],
        };
        for (steps, kept) in [("a b c 2 d", "a d"), ("a b 1 c d 1", "a c"), ("a 9 b", "b")] {
            let lines: Vec<_> = steps.split(' ').flat_map(lines_of).collect();
            assert_eq!(kept_words(&Codex, &lines), kept, "{steps}");
        }
    }
}
