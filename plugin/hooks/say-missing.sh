#!/bin/sh
# Tells the user, once, that the commands which the plugin calls are not installed.
told="${CLAUDE_PLUGIN_DATA:-}/told-missing"
if [ -n "${CLAUDE_PLUGIN_DATA:-}" ] && [ ! -e "$told" ] && mkdir -p "$CLAUDE_PLUGIN_DATA" && touch "$told"; then
  echo '{"systemMessage": "The retro-pipeline plugin needs the commands retro and retro-hook on your PATH. In a clone of its repository, run: pipx install . (or: uv tool install .). Until then it does nothing."}'
fi
exit 0
