"""Finds passwords behind options that mean a password only to some programs, such as `-p`."""

from retro_pipeline.core.lazy_re import lazy
from retro_pipeline.core.masking.markers import PASSWORD, Span
from retro_pipeline.core.masking.names import Kind
from retro_pipeline.core.masking.values import is_secret

_OPTION = lazy(
    r"-(?<= -)(?:[pPauUwkNS]|AsPlainText|b[Bcmns]{0,3}(?= )"
    r"|-(?:user|proxy-user|auth|body|value|password-stdin|with-token)\b)"
)
_ARGUMENT = r"""(?:\\?"(?P<double>[^"\n]+?)\\?"|'(?P<single>[^'\n]++)'|(?P<bare>[^\s"'`;|\\]++))"""
_NEXT, _JOINED = lazy(rf"[ =]?{_ARGUMENT}"), lazy(_ARGUMENT)
_AFTER_USER = lazy(r"""[ =]?["']?[^\s:%"']{0,100}[:%](?P<bare>[^\s"'`]+)""")
_AS_USER = lazy(r"""[ =]["']?(?P<bare>[\w-]{16,200}):(?![^\s"'])""")
_AFTER_FILE_AND_USER = lazy(rf"(?: [^\s|>;&]{{1,100}}){{1,2}} {_ARGUMENT}")
_COOKIE = lazy(r""" ["']?[\w.-]{1,60}=(?P<bare>[^\s;"']{16,4096})""")
_PIPED = lazy(rf"(?:echo|printf) (?:-n |['\"]?%s['\"]? )?{_ARGUMENT} ?\|[^|\n]*$")

_HTTP = lazy(r"\b(?:curl|https?|xh|smbclient|rpcclient|lftp)\s")
_SETTER = lazy(r"(?i)\bsecrets? (?:set|create)\b|\bput-parameter\b.*(?:secure|passw|secret|token|key)")
# For each option, the programs that take a password there, and how it follows the option.
_USES = {
    "-p": [
        (lazy(r"\b(?:mysql\w*|mariadb[\w-]*|7z[ar]?|(?:un)?rar)\s"), _JOINED),
        (lazy(r"\bsshpass\s+$|\b(?:login|mongo(?:sh|dump|restore|export|import)?|mosquitto_\w+|cqlsh)\s"), _NEXT),
        (lazy(r"\b(?:cypher-shell|rabbitmqadmin|(?:unlock|create)-keychain|useradd|twine)\s"), _NEXT),
    ],
    "-P": [(lazy(r"\b(?:sqlcmd|bcp|[io]sql|(?:un)?zip|mosquitto_\w+|ipmitool|security import)\s"), _NEXT)],
    "-a": [(lazy(r"\b(?:redis|valkey)-(?:cli|benchmark)\s"), _NEXT), (_HTTP, _AFTER_USER)],
    "-w": [(lazy(r"\b(?:ldap[a-z]+|add-\w+-password)\s"), _NEXT)],
    "-N": [(lazy(r"\bssh-keygen\s"), _NEXT)],
    "-k": [(lazy(r"\bopenssl\s"), _NEXT)],
    "-b": [(lazy(r"\bhtpasswd\s"), _AFTER_FILE_AND_USER), (_SETTER, _NEXT), (_HTTP, _COOKIE)],
    **{name: [(_HTTP, _AFTER_USER), (_HTTP, _AS_USER)] for name in ("-u", "-U", "--user", "--proxy-user", "--auth")},
    **{name: [(_SETTER, _NEXT)] for name in ("--body", "--value")},
}
# For these options the password comes before them.
_EARLIER = {
    "--password-stdin": _PIPED,
    "--with-token": _PIPED,
    "-S": lazy(rf"echo {_ARGUMENT} ?\| ?sudo$"),
    "-A": lazy(rf"SecureString (?:-String )?{_ARGUMENT}$"),
}
_COMMAND_ENDS = ("\n", "&&", "| ", "; ")
_REACH = 300


def command_secrets(text: str) -> list[Span]:
    """Finds the passwords that commands are given in options or through a pipe."""
    spans: list[Span] = []
    at = 0
    while option := _OPTION.search(text, at):
        at = option.end()
        name = option[0] if option[0].startswith("--") else option[0][:2]
        start = max(0, option.start() - _REACH)
        if name in _USES:
            command = text[start : option.start()].replace("\\\n", " ")
            command = command[max(map(command.rfind, _COMMAND_ENDS)) + 1 :]
            values = [form.match(text, at) for program, form in _USES[name] if program.search(command)]
        else:
            values = [_EARLIER[name].search(text, start, option.start() - 1)]
        for found in values:
            if found and (group := found.lastgroup) and is_secret(found[group], Kind.PASSWORD):
                spans.append((*found.span(group), PASSWORD))
    return spans
