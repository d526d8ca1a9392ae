//! Telling the user when Rutter cannot do its work, once in a session.

use rutter_core::event::Moment;
use rutter_core::{Digest, text};

use super::Hook;

impl Hook<'_> {
    /// Adds a notice for each kind of fault that this session's user has not been told of. A start and
    /// a turn's end meet every such fault, and are where a notice interrupts least.
    pub(super) fn warn_of_faults(&mut self) {
        let event = &self.input.event;
        let is_start = matches!(event.moment, Moment::Start(_));
        let is_turn_end = matches!(event.moment, Moment::TurnEnd(_));
        if !(is_start || is_turn_end) || event.agent.is_some() || self.input.page != 0 {
            return;
        }
        let mut faults = Vec::new();
        if let Some(error) = self.report.write_failure() {
            let cause = text::with_causes(error);
            faults.push(("write", format!("Rutter cannot save its work: {cause}.")));
        }
        if let files @ [_, ..] = self.workspace.unreadable_config() {
            let files = files.join(" and ");
            faults.push(("config", format!("Rutter cannot read its configuration in {files}.")));
        }
        for (kind, fault) in faults {
            let kind = Digest::of(kind);
            if self.session.state().warned_of.contains(&kind) {
                continue;
            }
            // If that cannot be recorded, the notice would come with every turn. A start comes once.
            let is_new = self.session.update(|state| state.warned_of.insert(kind.clone()));
            if is_new.unwrap_or(is_start) {
                let notice = format!("{} See `rutter doctor`.", self.redactor.text(&fault));
                self.reply.add_notice(&text::printable(&notice));
            }
        }
    }
}
