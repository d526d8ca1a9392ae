#!/usr/bin/env python3
"""Put every command of recorded sessions to three guards, through the real hook. None is run.

Prints a JSON line for each command that a guard stops, and for each that a loose text search
suspects although the guard lets it through. Both lists are there to be read.
"""

from __future__ import annotations

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# Each guard, with a search that knows nothing of quotes or heredocs.
GUARDS = {
    "git push --force": re.compile(r"\bpush\b.*(--force|\s-[a-zA-Z]*f|\s['\"]?\+\w)"),
    "git commit --amend": re.compile(r"--amend"),
    "rm -rf": re.compile(r"\brm\b(?=.*\s-(-recursive|[a-zA-Z]*[rR]))(?=.*\s-(-force|[a-zA-Z]*f))"),
}


def read_commands(files: list[Path]) -> Counter[str]:
    commands: Counter[str] = Counter()
    for file in files:
        with gzip.open(file, "rt") as sessions:
            for session in sessions:
                events = json.loads(session)["events"]
                commands.update(event["command"] for event in events if event["type"] == "shell")
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("sessions", type=Path, nargs="+", help="*.sessions.jsonl.gz")
    options = parser.parse_args()
    commands = read_commands(options.sessions)
    totals = Counter({"commands": commands.total(), "distinct commands": len(commands)})
    with tempfile.TemporaryDirectory() as home:

        def rutter(*arguments: str, text: str = "") -> str:
            env = {"HOME": home, "PATH": os.environ["PATH"]}
            line = [options.binary.resolve(), *arguments]
            return subprocess.check_output(line, input=text, text=True, cwd=home, env=env)

        for pattern in GUARDS:
            rutter("remember", "No", "--kind", "rule", "--forbid-command", pattern)
        for command, count in commands.items():
            event = {"event": "before_shell", "session": "replay", "command": command}
            reply = rutter("hook", "other", text=json.dumps(event))
            for pattern, search in GUARDS.items():
                is_stopped = f"forbids `{pattern}`" in reply
                if is_stopped or search.search(command):
                    verdict = "stopped" if is_stopped else "suspected"
                    totals[f"{pattern}: {verdict}"] += count
                    print(json.dumps({"guard": pattern, "verdict": verdict, "command": command}))
        log = Path(home, ".local/share/rutter/hook.log")
        totals["faults"] = len(log.read_text().strip().splitlines()) if log.exists() else 0
    print(json.dumps(totals, indent=2, sort_keys=True), file=sys.stderr)


if __name__ == "__main__":
    main()
