"""`retro-hook`: one event on standard input, at most one answer on standard output, and always exit code 0."""

import json
import os
import sys

from retro_pipeline.hooks import OFF_SWITCH

CHECK_ANSWER = "retro-hook works"
_USAGE = "retro-hook is called by Claude Code, with an event on standard input. `retro doctor` checks the set-up."


def is_switched_off() -> bool:
    return os.environ.get(OFF_SWITCH, "") not in ("", "0")


def main() -> None:
    # Exit code 2 would discard the user's prompt, and any other would put an error in front of them.
    try:
        if sys.argv[1:] == ["--check"]:
            __import__("retro_pipeline.hooks.events")
            print(CHECK_ANSWER, flush=True)
        elif sys.stdin.isatty():
            print(_USAGE, file=sys.stderr)
        elif not is_switched_off():
            from retro_pipeline.core.limits import HOOK_EVENT
            from retro_pipeline.hooks.events import answer

            os.umask(0o077)
            event = json.loads(HOOK_EVENT.read(sys.stdin.buffer).decode("utf-8-sig", "replace"))
            if context := answer(event):
                output = {"hookEventName": event["hook_event_name"], "additionalContext": context}
                print(json.dumps({"hookSpecificOutput": output}), flush=True)
    except BaseException as error:
        print(f"retro-hook: {type(error).__name__}: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(0)
