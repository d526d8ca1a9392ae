//! The calls by which agents keep a plan or a to-do list. Only transcripts are read for them, so
//! they need no hook.

use rutter_core::event::Moment;
use rutter_core::todo::{Todo, TodoChange, TodoState};
use serde_json::Value;

/// How many closing brackets are tried as the end of a call's arguments in a script.
const MAX_TRIES: usize = 8;

/// Whether the tool called `name`, in any host, changes the plan.
pub(crate) fn is_tool(name: &str) -> bool {
    ["ExitPlanMode", "TaskCreate", "TaskUpdate", "TodoWrite", "update_plan", "write_todos"]
        .contains(&name)
}

/// What a successful call of `tool` with this `input` and `result` did to the plan.
pub(crate) fn moment(tool: &str, input: &Value, result: &str) -> Option<Moment> {
    let list = |items: &str, field: &str| {
        let todo = |item: &Value| Todo {
            id: String::new(),
            text: text(&item[field]),
            state: state(&item["status"]).unwrap_or_default(),
        };
        Some(TodoChange::List(input[items].as_array()?.iter().map(todo).collect()))
    };
    let item = |id: &str| TodoChange::Item {
        id: id.to_owned(),
        text: text(&input["subject"]),
        state: state(&input["status"]),
    };
    Some(Moment::Todos(match tool {
        "TodoWrite" => list("todos", "content")?,
        "update_plan" => list("plan", "step")?,
        "write_todos" => list("todos", "description")?,
        // The result reads "Task #1 created successfully".
        "TaskCreate" => item(result.strip_prefix("Task #")?.split(' ').next()?),
        "TaskUpdate" => item(input["taskId"].as_str()?),
        "ExitPlanMode" => {
            let in_result = || Some(result.split_once("## Approved Plan")?.1.split_once('\n')?.1);
            TodoChange::Plan(input["plan"].as_str().or_else(in_result)?.to_owned())
        }
        _ => return None,
    }))
}

/// What the last `update_plan` in a script of Codex's did, if its argument is written out there.
pub(crate) fn in_script(script: &str) -> Option<Moment> {
    let (_, rest) = script.rsplit_once("tools.update_plan(")?;
    let ends = rest.match_indices(')').map(|(at, _)| rest[..at].trim_end());
    let input = ends.filter(|it| it.ends_with('}')).take(MAX_TRIES).find_map(|literal| {
        let root =
            jsonc_parser::cst::CstRootNode::parse(literal, &jsonc_parser::ParseOptions::default());
        root.ok()?.to_serde_value()
    })?;
    moment("update_plan", &input, "")
}

fn state(status: &Value) -> Option<TodoState> {
    Some(match status.as_str()? {
        "in_progress" => TodoState::Begun,
        "completed" => TodoState::Done,
        "cancelled" | "deleted" => TodoState::Dropped,
        _ => TodoState::Open,
    })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_hosts_tool_gives_its_change() {
        let begun = Todo { id: String::new(), text: "a (b)".into(), state: TodoState::Begun };
        let list = TodoChange::List(vec![begun]);
        let item =
            |text: &str, state| TodoChange::Item { id: "7".into(), text: text.into(), state };
        let plan = TodoChange::Plan("Do a".into());
        for (tool, input, result, expected) in [
            (
                "TodoWrite",
                json!({"todos": [{"content": "a (b)", "status": "in_progress"}]}),
                "",
                &list,
            ),
            (
                "write_todos",
                json!({"todos": [{"description": "a (b)", "status": "in_progress"}]}),
                "",
                &list,
            ),
            (
                "TaskCreate",
                json!({"subject": "a"}),
                "Task #7 created successfully: a",
                &item("a", None),
            ),
            (
                "TaskUpdate",
                json!({"taskId": "7", "status": "deleted"}),
                "",
                &item("", Some(TodoState::Dropped)),
            ),
            ("ExitPlanMode", json!({"plan": "Do a"}), "", &plan),
            ("ExitPlanMode", json!({}), "Approved.\n\n## Approved Plan:\nDo a", &plan),
        ] {
            assert_eq!(
                moment(tool, &input, result),
                Some(Moment::Todos(expected.clone())),
                "{tool}"
            );
        }
        let script =
            "text(await tools.update_plan({plan:[{step:'a (b)', status:\"in_progress\"},]}));";
        assert_eq!(in_script(script), Some(Moment::Todos(list)));
        assert_eq!(in_script("await tools.update_plan(steps)"), None);
    }
}
