//! An agent's to-do list, and the changes that its tools make to it.

use serde::{Deserialize, Serialize};

/// The most items that a list keeps. Finished ones are dropped first.
const MAX_TODOS: usize = 30;

/// One item of a to-do list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Todo {
    /// The host's id of the item, if its tools change items one at a time.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// What is to be done.
    pub text: String,
    /// How far it has come.
    pub state: TodoState,
}

/// How far an item has come.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoState {
    /// It has not been begun, or is blocked.
    #[default]
    Open,
    /// The agent is working on it.
    Begun,
    /// It is finished.
    Done,
    /// It was cancelled or deleted.
    Dropped,
}

/// What one call did to the agent's plan. Applying a change twice does no harm.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoChange {
    /// These items replace the list.
    List(Vec<Todo>),
    /// One item is added or changed.
    Item {
        /// The host's id of the item.
        id: String,
        /// Its new text, or nothing if that stays.
        text: String,
        /// Its new state, unless that stays.
        state: Option<TodoState>,
    },
    /// The user approved this plan, which is prose.
    Plan(String),
}

impl Todo {
    /// Whether it is still to be done.
    pub fn is_open(&self) -> bool {
        matches!(self.state, TodoState::Open | TodoState::Begun)
    }
}

impl TodoChange {
    /// Its texts.
    pub(crate) fn texts(&self) -> Vec<&str> {
        match self {
            Self::List(todos) => todos.iter().map(|todo| todo.text.as_str()).collect(),
            Self::Item { text, .. } | Self::Plan(text) => vec![text],
        }
    }

    /// The change with `rewrite` applied to each of its texts.
    pub(crate) fn map_texts(&self, rewrite: impl Fn(&str) -> String) -> Self {
        let mut change = self.clone();
        match &mut change {
            Self::List(todos) => {
                shorten(todos);
                for todo in todos {
                    todo.text = rewrite(&todo.text);
                }
            }
            Self::Item { text, .. } | Self::Plan(text) => *text = rewrite(text),
        }
        change
    }

    /// Applies the change to a list of `todos` and the `plan` that they belong to.
    pub(crate) fn apply(self, todos: &mut Vec<Todo>, plan: &mut String) {
        match self {
            Self::List(new) => *todos = new,
            Self::Plan(new) => *plan = new,
            Self::Item { id, text, state } => match todos.iter_mut().find(|todo| todo.id == id) {
                Some(todo) => {
                    todo.state = state.unwrap_or(todo.state);
                    if !text.is_empty() {
                        todo.text = text;
                    }
                }
                None => todos.push(Todo { id, text, state: state.unwrap_or_default() }),
            },
        }
        todos.retain(|todo| todo.state != TodoState::Dropped && !todo.text.is_empty());
        shorten(todos);
    }
}

fn shorten(todos: &mut Vec<Todo>) {
    let mut excess = todos.len().saturating_sub(MAX_TODOS);
    todos.retain(|todo| {
        let is_dropped = excess > 0 && !todo.is_open();
        excess -= usize::from(is_dropped);
        !is_dropped
    });
    todos.truncate(MAX_TODOS);
}
