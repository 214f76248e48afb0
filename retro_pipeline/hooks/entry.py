"""`retro-hook`: one event on standard input, at most one answer on standard output, and always exit code 0."""

import json
import os
import sys

from retro_pipeline.hooks import LESSON_EVENTS, OFF_SWITCH, RULE_EVENTS, files_of_call

CHECK_ANSWER = "retro-hook works"
_USAGE = "retro-hook is called by a coding agent, with an event on standard input. `retro doctor` checks the set-up."


def is_switched_off() -> bool:
    return os.environ.get(OFF_SWITCH, "") not in ("", "0")


def main() -> None:
    # Exit code 2 would discard the user's prompt or refuse a call, and any other would put an error in front of them.
    try:
        if sys.argv[1:] == ["--check"]:
            __import__("retro_pipeline.hooks.events")
            __import__("retro_pipeline.hooks.enforcement.decisions")
            print(CHECK_ANSWER, flush=True)
        elif sys.stdin.isatty():
            print(_USAGE, file=sys.stderr)
        elif not is_switched_off():
            from retro_pipeline.core.limits import HOOK_EVENT

            os.umask(0o077)
            _serve(json.loads(HOOK_EVENT.read(sys.stdin.buffer).decode("utf-8-sig", "replace")))
    except BaseException as error:
        print(f"retro-hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def _serve(event: dict[str, object]) -> None:
    """Prints the one answer that an event can take.

    A rule's answer goes before a lesson's, since a lesson can be given later.
    """
    name, output = event.get("hook_event_name"), None
    mentions_a_file = name == "UserPromptSubmit" and "@" in str(event.get("prompt"))
    try:
        if name in RULE_EVENTS or mentions_a_file:
            from retro_pipeline.hooks.enforcement.events import enforce

            if output := enforce(event):
                print(json.dumps(output), flush=True)
    finally:
        if not output and (name in LESSON_EVENTS or files_of_call(event)):
            from retro_pipeline.hooks.events import answer

            if context := answer(event):
                added = {"hookEventName": name, "additionalContext": context}
                print(json.dumps({"hookSpecificOutput": added}), flush=True)
