//! Claude Code's rewinds. Each line names the one that it follows, and after a rewind the next
//! prompt follows an earlier turn. Parallel tool calls fork too, but within their turn.

use serde::Deserialize;

use super::event::is_denial;
use super::transcript::blocks;
use super::wire::Message;
use crate::json_text::text;
use crate::prompt;
use crate::transcript::Turns;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    #[serde(rename = "type")]
    kind: String,
    uuid: String,
    // With this attribute a line without the field is refused, and so is not taken for a root.
    #[serde(deserialize_with = "Option::deserialize")]
    parent_uuid: Option<String>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
}

impl Line<'_> {
    /// Whether the user typed words here. The client also writes in the user's name, for a slash
    /// command, its output or an interruption, and no such line shows a rewind.
    fn is_prompt(&self) -> bool {
        if self.kind != "user" || [self.is_meta, self.is_compact_summary].contains(&Some(true)) {
            return false;
        }
        let blocks = blocks(self.message.as_ref().and_then(|message| message.content));
        let is_typed = |text: String| {
            !is_denial(&text) && !prompt::parse(String::new(), &text).typed.is_empty()
        };
        blocks.iter().all(|block| block.kind != "tool_result")
            && blocks.into_iter().map(|block| text(block.text)).any(is_typed)
    }
}

pub(super) fn track(turns: &mut Turns, line: &str) {
    let Ok(line) = serde_json::from_str::<Line<'_>>(line) else { return };
    // A subagent has a chain of its own, and a compaction can write earlier lines again.
    if line.is_sidechain == Some(true) || turns.of_line(&line.uuid).is_some() {
        return;
    }
    // Where the chain breaks, as at a compaction, the conversation simply goes on.
    let parent = line.parent_uuid.as_ref().map(|id| turns.of_line(id).unwrap_or(turns.current()));
    match (line.is_prompt(), parent) {
        (true, Some(parent)) => turns.begin(parent),
        // This may be a rewind to the start, but it may as well be a fresh chain in the same file.
        (true, None) => turns.begin_apart(),
        (false, Some(parent)) => turns.resume(parent),
        (false, None) => {}
    }
    turns.name_line(&line.uuid);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::claude::Claude;
    use crate::test_support::{TIME, kept_words};

    /// `ID<PARENT` as a line. The id's first letter gives its kind, and the id is also its text.
    fn line(link: &str) -> Value {
        let (id, parent) = link.split_once('<').unwrap();
        let (kind, content) = match &id[..1] {
            "p" => ("user", json!(id)),
            "c" => (
                "user",
                json!("<command-name>/exit</command-name>\n  <command-args></command-args>"),
            ),
            "o" => ("user", json!("<local-command-stdout>Bye</local-command-stdout>")),
            "i" => ("user", json!("[Request interrupted by user]")),
            "r" => ("user", json!([{"type": "tool_result"}])),
            "s" => ("system", Value::Null),
            _ => ("assistant", json!(id)),
        };
        let parent = Some(parent).filter(|parent| !parent.is_empty());
        json!({"type": kind, "timestamp": TIME, "uuid": id, "parentUuid": parent, "message": {"content": content}})
    }

    #[test]
    fn only_the_branch_that_was_kept_is_read() {
        for (case, links, kept) in [
            ("a rewind", "p1< a1<p1 p2<a1 a2<p2 p3<a2 p4<a1 a4<p4", "p1 a1 p4 a4"),
            ("to the start", "s1< p1<s1 a1<p1 p2<s1 a2<p2", "p2 a2"),
            ("one within another", "p1< p2<p1 p3<p2 p4<p2 p5<p1 p6<p1", "p1 p6"),
            ("a new root", "p1< a1<p1 p2< a2<p2", "p1 a1 p2 a2"),
            ("a command as a new root", "p1< p2<p1 c1<", "p1 p2"),
            ("the client's own lines", "p1< p2<p1 c1<p1 o1<c1 i1<p1", "p1 p2"),
            ("a command after a rewind", "p1< p2<p1 c1<p1 p3<c1", "p1 p3"),
            ("two terminals", "p1< p2<p1 p3<p1 p4<p2 p5<p3", "p1 p2 p3 p4 p5"),
            ("a rewind in one of them", "p1< p2<p1 p3<p1 p4<p2 p5<p2 p6<p3", "p1 p2 p3 p5 p6"),
            ("with a line between", "p1< a1<p1 p2<a1 s1<a1 p3<s1", "p1 a1 p3"),
            ("back to a branch", "p1< p2<p1 p3<p1 p4<p2", "p1 p2 p3 p4"),
            ("parallel calls", "p1< a1<p1 a2<a1 r2<a2 r1<a1 a3<r1 p2<a3", "p1 a1 a2 a3 p2"),
            ("a compaction", "p1< a1<p1 s1< p2<s1", "p1 a1 p2"),
            ("a rewind before one", "p1< p2<p1 p3<p1 s1< p4<s1", "p1 p3 p4"),
            ("a lost line", "p1< a1<p1 p2<a9", "p1 a1 p2"),
        ] {
            let lines: Vec<_> = links.split(' ').map(line).collect();
            let words = kept_words(&Claude, &lines);
            assert_eq!(words.split_whitespace().collect::<Vec<_>>().join(" "), kept, "{case}");
        }
    }
}
