//! The hook for tools that Rutter does not know. `docs/hosts.md` defines its JSON.

use std::path::PathBuf;

use rutter_core::event::{Action, Call, Event, Moment, Reply, Start, Status};
use serde::Deserialize;
use serde_json::json;

use crate::json_text::{self, JsonText};
use crate::{Descriptor, Error, Protocol, Request, prompt};

const DESCRIPTOR: Descriptor = Descriptor::usual("other", "another tool");

/// The protocol of `rutter hook other`, and of a tool that gives a name of its own.
#[derive(Debug, Clone, Copy)]
pub struct Neutral;

#[derive(Deserialize)]
struct Input {
    event: Kind,
    session: JsonText,
    agent: Option<String>,
    agent_type: Option<String>,
    cwd: Option<JsonText>,
    call: Option<JsonText>,
    command: Option<JsonText>,
    exit_code: Option<i32>,
    path: Option<JsonText>,
    text: Option<JsonText>,
    output: Option<JsonText>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Start,
    Resume,
    Prompt,
    BeforeShell,
    BeforeEdit,
    BeforeWrite,
    Shell,
    Read,
    Edit,
    Write,
    TurnEnd,
    End,
}

impl Protocol for Neutral {
    fn descriptor(&self) -> &'static Descriptor {
        &DESCRIPTOR
    }

    fn parse(&self, input: &str) -> Result<Option<Request>, Error> {
        let Input {
            event,
            session,
            agent,
            agent_type,
            cwd,
            call,
            command,
            exit_code,
            path,
            text,
            output,
        } = serde_json::from_str(input)?;
        let [cwd, call, command, path, text, output] =
            [cwd, call, command, path, text, output].map(json_text::text);
        let path = PathBuf::from(path);
        let status = match (exit_code, &event) {
            (None, Kind::Shell) => Status::Unreported,
            (code, _) => Status::of_exit(code.unwrap_or_default()),
        };
        let tool = |action, changed_text| {
            Moment::Tool(Call { id: call.clone(), action, changed_text, status, output })
        };
        let moment = match event {
            Kind::Start => Moment::Start(Start::Fresh),
            Kind::Resume => Moment::Start(Start::Resumed),
            Kind::Prompt => Moment::Prompt(prompt::parse(call.clone(), &text)),
            Kind::BeforeShell => Moment::Attempt(Action::Shell(command)),
            Kind::BeforeEdit => Moment::Attempt(Action::Edit(vec![path])),
            Kind::BeforeWrite => Moment::Attempt(Action::Write(path)),
            Kind::Shell => tool(Action::Shell(command), String::new()),
            Kind::Read => tool(Action::Read(path), String::new()),
            Kind::Edit => tool(Action::Edit(vec![path]), text),
            Kind::Write => tool(Action::Write(path), text),
            Kind::TurnEnd => Moment::TurnEnd(text),
            Kind::End => Moment::End,
        };
        Ok(Some(Request {
            event_name: String::new(),
            event: Event { agent, agent_type, ..Event::new(session.0.into(), cwd.into(), moment) },
        }))
    }

    fn answer(&self, _event_name: &str, reply: &Reply) -> String {
        let mut answer = json!({ "context": reply.context, "notice": reply.notice });
        if let Some(reason) = &reply.denial {
            answer["deny"] = json!(reason);
        }
        answer.to_string()
    }
}
