//! The user's words: memories whose body is what the user said to an agent.
//!
//! They are injected as something to go by, so nobody else's text may pass for them. `History`
//! decides which memories have that standing, and the functions here keep it true through a change.

use crate::rules::Rule;
use crate::{Content, Kind, Memory, Origin, text};

/// The tag of a memory that quotes the user.
pub const TAG: &str = "user-said";

/// Words that open a clause which confines an instruction to a place, as in "In web/, use pnpm".
const PLACE_OPENERS: &str = "for in inside under when whenever within";

/// Words that turn such a clause round, as in "For everything except web/, use npm".
const PLACE_EXCLUDERS: &str = "besides but except not other outside unless";

/// The words that `content` quotes, if it is a quote.
pub fn of(content: &Content) -> Option<&str> {
    content.said?;
    Some(in_first_layout(&content.body).unwrap_or(&content.body))
}

/// Whether `content` is a quote as the first release stored it, with no date.
pub(crate) fn is_undated_quote(content: &Content) -> bool {
    content.said.is_none()
        && content.origin == Origin::Capture
        && content.tags.iter().any(|tag| tag == TAG)
        && in_first_layout(&content.body).is_some()
}

fn in_first_layout(body: &str) -> Option<&str> {
    body.strip_prefix("The user said: \"")?.strip_suffix('"')
}

/// A suggested `quote` once `keeper` has kept it. An agent's text is its summary, and a person may
/// put their own words right.
pub(crate) fn kept(
    mut quote: Content,
    keeper: Origin,
    title: Option<String>,
    body: Option<&str>,
) -> Content {
    let title = title.filter(|title| !title.trim().is_empty());
    let body = body.filter(|body| !body.trim().is_empty());
    if keeper != Origin::Person {
        let parts: Vec<_> = title.as_deref().into_iter().chain(body).collect();
        quote.summary = (!parts.is_empty()).then(|| parts.join("\n"));
    } else if let Some(body) = body {
        body.clone_into(&mut quote.body);
        quote.origin = Origin::Person;
    }
    Content { title: title.unwrap_or(quote.title), ..quote }
}

/// `new`, which `editor` has made from `old` and which has its origin, with no more standing than
/// is due to it.
pub fn after_edit(old: &Memory, mut new: Content, editor: Origin) -> Content {
    let Content { said, title, body, origin, .. } = &old.content;
    let is_person = editor == Origin::Person;
    let is_rewritten = new.body != *body;
    new.said = *said;
    if said.is_none() {
        return new;
    }
    if new.kind == Kind::Rule {
        return into_rule(&old.content, new);
    }
    if old.is_users_words && !is_person && !is_rewritten {
        // The words are still the user's, whatever an agent calls them.
        new.origin = *origin;
        if new.title != *title {
            new.summary = Some(new.title.clone());
        }
    } else if old.is_users_words && is_person {
        new.summary.take_if(|_| is_rewritten);
    } else if is_rewritten || new.origin != *origin && new.origin != Origin::Agent {
        // Otherwise an edit would turn someone else's claim into this user's words.
        new.said = None;
        new.summary = None;
    }
    new
}

/// The rule that says all of the words of `quote`, and nothing else. `rule` is the quote with
/// whatever else the same edit has changed.
fn into_rule(quote: &Content, mut rule: Content) -> Content {
    let words = of(&rule).unwrap_or_default().trim().to_owned();
    if rule.title == quote.title && !words.is_empty() {
        let (title, body) = split_off_title(&words);
        title.clone_into(&mut rule.title);
        body.clone_into(&mut rule.body);
    } else {
        rule.body.clone_from(&words);
    }

    // A rule with a path waits until that path is touched, which for "never edit X" is too late.
    if rule.paths == quote.paths {
        let paths = std::mem::take(&mut rule.paths);
        let scopes = &mut rule.rule.get_or_insert_with(Rule::default).scopes;
        if let [path] = &paths[..]
            && scopes.is_empty()
            && is_confined_to(&words, path)
        {
            scopes.push(crate::rules::scope_for_path(path));
        }
    }
    Content { said: None, summary: None, ..rule }
}

/// The first line of `words`, or as much of it as a title can hold, and the rest.
fn split_off_title(words: &str) -> (&str, &str) {
    let line = words.lines().next().unwrap_or_default();
    let fitting = text::head(line, Content::MAX_TITLE);
    let end = match fitting.rfind(' ') {
        Some(space) if fitting.len() < line.len() => space,
        _ => fitting.len(),
    };
    (&words[..end], words[end..].trim_start_matches([' ', '\r', '\n']))
}

/// Whether `words` are one sentence that names `path` as the place where the rest of it holds.
fn is_confined_to(words: &str, path: &str) -> bool {
    let Some((before, after)) = words.split_once(path) else { return false };
    let clause = before.rsplit([',', ':']).next().unwrap_or_default().to_lowercase();
    let mut clause = clause.split_whitespace();
    clause.next().is_some_and(|first| text::listed(PLACE_OPENERS, first))
        && !clause.any(|word| text::listed(PLACE_EXCLUDERS, word))
        && after.trim_start_matches(['/', '`']).starts_with([',', ':'])
        && text::sentences(words).count() == 1
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::hook::examples::memory;

    fn quote(words: &str, paths: &[&str]) -> Content {
        Content {
            title: text::clip(&text::one_line(words), 20).into_owned(),
            body: words.to_owned(),
            paths: paths.iter().map(ToString::to_string).collect(),
            origin: Origin::Capture,
            said: Some(Timestamp::UNIX_EPOCH),
            ..Content::default()
        }
    }

    fn rule_from(quote: &Content) -> Content {
        into_rule(quote, Content { kind: Kind::Rule, ..quote.clone() }).checked().unwrap()
    }

    #[test]
    fn a_rule_has_each_of_the_words_once() {
        for words in ["Use pnpm. Never npm.", "Note:\n- one\n- two", &"café ".repeat(400)] {
            let rule = rule_from(&quote(words, &[]));
            assert_eq!(text::one_line(&rule.text()), text::one_line(words));
        }
        let rule = rule_from(&quote("The user said: \"Use pnpm.\"", &[]));
        assert_eq!((&*rule.title, &*rule.body), ("Use pnpm.", ""));
    }

    #[test]
    fn what_an_agent_writes_when_it_keeps_a_quote_is_only_its_summary() {
        let kept = kept(quote("No, pnpm", &["web"]), Origin::Agent, Some("A".into()), Some("B"));
        let summary = Some("A\nB".to_owned());
        assert_eq!(kept, Content { title: "A".into(), summary, ..quote("No, pnpm", &["web"]) });
    }

    #[test]
    fn a_path_is_a_scope_only_where_the_words_hold_nowhere_else() {
        for (words, path, expected) in [
            ("From now on, in `apps/web/`, use pnpm.", "apps/web", &["apps/web"][..]),
            ("When you edit Makefile: indent with tabs", "Makefile", &["Makefile"]),
            ("Never edit api/generated", "api/generated", &[]),
            ("Run ci/check.sh, then commit", "ci/check.sh", &[]),
            ("Put new tests in tests/unit, always", "tests/unit", &[]),
            ("In apps/web, use pnpm. Never push to main.", "apps/web", &[]),
            ("For everything except apps/web, use npm", "apps/web", &[]),
        ] {
            let rule = rule_from(&quote(words, &[path]));
            assert_eq!(rule.anchors().collect::<Vec<_>>(), expected, "{words}");
        }
    }

    #[test]
    fn an_edit_keeps_the_date_only_while_nobody_else_has_had_a_hand_in_the_words() {
        use Origin::{Agent, Capture, Import, Person};
        for (origin, editor, body, expected) in [
            (Capture, Agent, "Use pnpm", (true, Capture)),
            (Capture, Agent, "Use npm", (false, Agent)),
            (Capture, Person, "Use npm", (true, Person)),
            (Import, Person, "Use pnpm", (false, Person)),
            (Import, Capture, "Use pnpm", (false, Capture)),
        ] {
            let mut old = memory(1, Content { origin, ..quote("Use pnpm", &[]) });
            old.is_users_words = origin == Capture;
            let new = Content { origin: editor, body: body.into(), ..old.content.clone() };
            let new = after_edit(&old, new, editor);
            assert_eq!((new.said.is_some(), new.origin), expected, "{origin} by {editor}: {body}");
        }
    }
}
