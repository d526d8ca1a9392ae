use std::io::{self, BufRead, Read, Write};

use rutter_core::text::{counted, printable};
use rutter_core::{Content, Kind, Memory, Proposal};
use rutter_engine::Memories;
use serde_json::json;

use super::remember::{self, Stored};
use super::{accept, editor};
use crate::error::{Error, Result};
use crate::output::{self, BOLD};
use crate::system;

/// Go through proposed rules, conflicting edits, and stale and new memories
///
/// A memory is stale when its files were deleted or largely rewritten, and new until you have
/// written or kept it. Answers are read from standard input.
#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the memories that wait as a JSON array, and ask nothing
    #[arg(long)]
    json: bool,
}

const MAX_ANSWER_BYTES: u64 = 1024;

/// What came of one question.
enum Answer {
    Decided,
    Skipped,
    Quit,
}

pub(crate) fn run(args: &Args) -> Result {
    let workspace = system::workspace()?;
    let memories = system::memories(&workspace);
    let proposals = accept::all_proposals(&memories)?;
    let unreviewed = memories.awaiting_review()?;
    if args.json {
        let all = proposals
            .iter()
            .map(|proposal| json!(proposal))
            .chain(unreviewed.iter().map(|memory| json!(memory)));
        return Ok(output::json(&all.collect::<Vec<_>>())?);
    }
    let total = proposals.len() + unreviewed.len();
    if total == 0 {
        return Ok(output::say("Nothing waits for review.")?);
    }
    let mut decided = 0;
    for at in 0..total {
        let place = format!("{}/{total}", at + 1);
        let answer = match proposals.get(at) {
            Some(proposal) => about_proposal(&memories, proposal, &place)?,
            None => about_memory(&memories, &unreviewed[at - proposals.len()], &place)?,
        };
        match answer {
            Answer::Decided => decided += 1,
            Answer::Skipped => {}
            Answer::Quit => break,
        }
    }
    Ok(output::say(format_args!(
        "Reviewed {}; {} left.",
        counted(decided, "memory"),
        total - decided
    ))?)
}

fn about_proposal(memories: &Memories<'_>, proposal: &Proposal, place: &str) -> Result<Answer> {
    output::say(format_args!(
        "{BOLD}{place}  Proposed:{BOLD:#} {}",
        accept::describe(memories, proposal)
    ))?;
    loop {
        match ask("[a]ccept, [d]ecline, [s]kip or [q]uit")?.as_str() {
            "a" | "accept" => memories.accept(proposal)?,
            "d" | "decline" => memories.decline(proposal)?,
            "s" | "skip" => return Ok(Answer::Skipped),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => continue,
        }
        return Ok(Answer::Decided);
    }
}

fn about_memory(memories: &Memories<'_>, memory: &Memory, place: &str) -> Result<Answer> {
    if !memory.conflicts.is_empty() {
        return about_conflict(memories, memory, place);
    }
    let why = match (&memory.stale_because, &memory.author) {
        (Some(reason), _) => format!("Stale: {reason}"),
        (None, Some(author)) => format!("New, from {author}"),
        (None, None) => "New".to_owned(),
    };
    output::say(format_args!("{BOLD}{place}  {}{BOLD:#}", printable(&why)))?;
    output::say(output::row(memory, memories.workspace().now()))?;
    let Content { title, body, .. } = &memory.content;
    if !body.is_empty() && body != title {
        output::say(output::indented(body).trim_end())?;
    }
    let is_the_teams = memories.would_forget_for_team(memory.id.as_str());
    let forget =
        if is_the_teams { "[h]ide from yourself, [f]orget for everyone" } else { "[f]orget" };
    let rule = if memory.is_users_words { "make it a [r]ule, " } else { "" };
    loop {
        match ask(&format!("[k]eep, {rule}[e]dit, {forget}, [s]kip or [q]uit"))?.as_str() {
            "r" | "rule" if memory.is_users_words => make_rule(memories, memory)?,
            "k" | "keep" => memories.mark_reviewed(memory)?,
            "e" | "edit" => match editor::edit(memories, memory) {
                Ok(_) => memories.mark_reviewed(memory)?,
                Err(error @ (Error::NoEditor | Error::Editor(_) | Error::UnsavedDraft { .. })) => {
                    error.report();
                    continue;
                }
                Err(error) => return Err(error),
            },
            "f" | "forget" => super::forget::forget(memories, memory.id.as_str())?,
            "h" | "hide" if is_the_teams => drop(memories.hide(memory.id.as_str())?),
            "s" | "skip" => return Ok(Answer::Skipped),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => continue,
        }
        return Ok(Answer::Decided);
    }
}

fn make_rule(memories: &Memories<'_>, memory: &Memory) -> Result {
    let rule = Content { kind: Kind::Rule, ..memory.content.clone() };
    let stored = Stored::by(rule, |rule| memories.edit(memory, rule))?;
    remember::report("Made a rule of", &stored, false)
}

fn about_conflict(memories: &Memories<'_>, memory: &Memory, place: &str) -> Result<Answer> {
    output::say(format_args!("{BOLD}{place}  Conflict{BOLD:#} over {}", memory.id.short()))?;
    output::say(format_args!("[1] In use:\n{}", output::wording(&memory.content)))?;
    let mut choices = vec![&memory.content];
    for lost in &memory.conflicts {
        choices.push(&lost.content);
        output::say(format_args!("[{}] {}", choices.len(), output::lost_edit(lost)))?;
    }
    loop {
        let answer = ask("The number of the one to keep, [s]kip or [q]uit")?;
        let chosen = (1..).zip(&choices).find(|(number, _)| answer == i32::to_string(number));
        if let Some((_, &content)) = chosen {
            memories.resolve_conflict(memory, content.clone())?;
            return Ok(Answer::Decided);
        }
        match answer.as_str() {
            "s" | "skip" => return Ok(Answer::Skipped),
            "q" | "quit" => return Ok(Answer::Quit),
            _ => {}
        }
    }
}

/// The answer in lower case. The end of the input means quit.
fn ask(choices: &str) -> Result<String> {
    write!(io::stdout(), "{choices}? ")?;
    io::stdout().flush()?;
    let answer = io::stdin().lock().take(MAX_ANSWER_BYTES + 1).lines().next();
    let answer = answer.transpose().map_err(Error::io("read the answer"))?;
    if answer.as_ref().is_some_and(|answer| answer.len() as u64 > MAX_ANSWER_BYTES) {
        return Err(Error::TooLarge { name: "the answer".into(), limit: MAX_ANSWER_BYTES });
    }
    output::say("")?;
    Ok(answer.as_deref().unwrap_or("quit").trim().to_lowercase())
}
