//! The whole loop, through the real clients.

use serde_json::json;

use crate::support::{Client, Sandbox};

const SCRIPT: &str = r#"[ -n "$SDK_ROOT" ] || { echo "error: SDK_ROOT is not set" >&2; exit 1; }"#;
const FIX: &str = "SDK_ROOT=/opt/sdk-4 sh build.sh";

/// The first request of a conversation that follows one in which the fix was found.
fn request_after_a_fix(sandbox: &Sandbox) -> String {
    sandbox.write("build.sh", SCRIPT);
    sandbox.commit("Add the build");
    let steps = json!([{ "shell": "sh build.sh" }, { "shell": FIX }, { "say": "It builds." }]);
    Client::Claude.converse(sandbox, "Build it.", &steps);
    Client::Claude.converse(sandbox, "Build it again.", &json!([])).remove(0)
}

#[test]
#[ignore = "needs the real client and network namespaces; .ci/run provides both"]
fn a_fix_found_in_one_conversation_reaches_the_model_in_the_next() {
    let sandbox = Sandbox::new();
    sandbox.rutter(&["init", "--host", "claude"]).ok();
    assert!(request_after_a_fix(&sandbox).contains(FIX));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    assert_eq!(sandbox.hook_log(), "");
}

#[test]
#[ignore = "needs the real client and network namespaces; .ci/run provides both"]
fn without_rutter_it_does_not() {
    let request = request_after_a_fix(&Sandbox::new());
    assert!(request.contains("Build it again.") && !request.contains("SDK_ROOT"));
}
