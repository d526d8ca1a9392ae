//! Noting what a hook injected, for `rutter why`, `rutter stats` and the page's charts.

use rutter_core::activity::{Activity, Recurred};
use rutter_core::hook::Injection;
use rutter_core::recall::Cue;
use rutter_core::text;

use super::Hook;
use crate::report;

/// How much of a cue the logs keep.
const MAX_CUE_BYTES: usize = 160;

impl Hook<'_> {
    pub(super) fn log_activity(&self, cue: &Cue, injection: Injection, recurred: Option<Recurred>) {
        if injection.memories.is_empty() && recurred.is_none() {
            return;
        }
        self.log(Activity {
            cue: self.cue_for_logs(cue),
            injected: injection.memories,
            tokens: injection.tokens,
            recurred,
            ..Activity::default()
        });
    }

    /// Logs the size of all that the reply holds besides memories. A pause leaves no trace.
    pub(super) fn log_other_tokens(&self) {
        let tokens = self.reply.context.as_deref().map_or(0, text::tokens);
        let other_tokens = tokens.saturating_sub(self.memory_tokens);
        if other_tokens > 0 && !self.workspace.is_paused() {
            self.log(Activity { other_tokens, ..Activity::default() });
        }
    }

    fn log(&self, activity: Activity) {
        let session = self.input.event.session.to_string();
        let activity = Activity { at: self.workspace.now(), session, ..activity };
        // The injection matters more than its record, so a failure here is ignored.
        let log = report::activity_log(self.workspace.project());
        let _ = log.append(&self.redactor.json(&activity));
    }

    pub(super) fn cue_for_logs(&self, cue: &Cue) -> String {
        text::clip(&self.redactor.unasked(&cue.to_string()), MAX_CUE_BYTES).into_owned()
    }
}
