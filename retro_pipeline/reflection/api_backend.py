"""Asks Anthropic's API, or any that is compatible with OpenAI's. The providers' own SDKs decide on retries."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from retro_pipeline.core.json_values import as_object, as_string
from retro_pipeline.core.masking import API_KEY, mask
from retro_pipeline.core.text import clip
from retro_pipeline.records.policy import DEFAULT_ANTHROPIC_MODEL, Reflecting
from retro_pipeline.reflection.backend import NoAnswer, NotReached, NotSetUp, check_stop_reason
from retro_pipeline.reflection.prompt import SCHEMA
from retro_pipeline.sources.json_lines import content_blocks, content_text, parse_object

OWN_KEY = "RETRO_API_KEY"
_MOST_TOKENS = 8000


class Api:
    def __init__(self, settings: Reflecting) -> None:
        self._provider = settings.provider
        self._model = settings.model or (DEFAULT_ANTHROPIC_MODEL if settings.provider == "anthropic" else None)
        self._seconds = settings.timeout_seconds
        self.address = settings.base_url or os.environ.get(f"{settings.provider.upper()}_BASE_URL") or None
        self.identity = f"{settings.provider} {self._model}"
        # A policy comes with a repository, so an address in it must not be able to collect the user's provider key.
        usual = f"{settings.provider.upper()}_API_KEY"
        self._key_name = OWN_KEY if settings.base_url or os.environ.get(OWN_KEY) else usual
        self._key = os.environ.get(self._key_name, "").strip()

    async def ask(self, system: str, question: str) -> object:
        if not self._model:
            raise NotSetUp("The policy names no `reflection.model`.")
        if not (self._key or self.address):
            raise NotSetUp(f"{self._key_name} is not set.")
        try:
            sdk = import_module(self._provider)
        except ImportError:
            raise NotSetUp("The api analyst needs an extra: in the clone, run `pip install '.[api]'`.") from None
        make = sdk.AsyncAnthropic if self._provider == "anthropic" else sdk.AsyncOpenAI
        # Longer than the caller's limit: a request that timed out may have been paid for, and is not sent again.
        options = {"api_key": self._key or "none", "base_url": self.address, "timeout": self._seconds + 5}
        with self._explained(sdk):
            async with make(**options) as client:
                ask = self._ask_anthropic if self._provider == "anthropic" else self._ask_openai
                return await ask(client, system, question)

    async def _ask_anthropic(self, client: Any, system: str, question: str) -> str:
        response = await client.messages.with_raw_response.create(
            model=self._model,
            max_tokens=_MOST_TOKENS,
            system=system,
            messages=[{"role": "user", "content": question}],
            output_config={"format": {"type": "json_schema", "schema": SCHEMA}},
        )
        message = await _body(response)
        check_stop_reason(message.get("stop_reason"), "end_turn", "stop_sequence")
        return "".join(as_string(block.get("text")) for block in content_blocks(message.get("content")))

    async def _ask_openai(self, client: Any, system: str, question: str) -> str:
        # OpenAI's newer models refuse the old name of the limit, and not every other server knows the new one.
        limit = "max_tokens" if self.address and "openai." not in self.address else "max_completion_tokens"
        response = await client.chat.completions.with_raw_response.create(
            model=self._model,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": question}],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "review", "schema": SCHEMA, "strict": True},
            },
            **{limit: _MOST_TOKENS},
        )
        choices = (await _body(response)).get("choices")
        choice = as_object(choices[0] if isinstance(choices, list) and choices else None)
        message = as_object(choice.get("message"))
        reason = "refusal" if message.get("refusal") else choice.get("finish_reason")
        check_stop_reason(reason, "stop", "eos", "eos_token")  # some compatible servers name the end of the text
        return content_text(message.get("content"))

    @contextmanager
    def _explained(self, sdk: Any) -> Iterator[None]:
        try:
            yield
        except sdk.RateLimitError as error:
            raise NotReached(f"The API's rate limit or quota was reached: {self._said(error)}") from None
        except (sdk.AuthenticationError, sdk.PermissionDeniedError) as error:
            fault = f"refused the key in {self._key_name}" if self._key else f"needs a key in {self._key_name}"
            raise NotReached(f"The API {fault} (HTTP {error.status_code}).") from None
        except sdk.APIStatusError as error:
            # A request that is wrong in itself would be refused again.
            kind = NoAnswer if error.status_code in (400, 413, 422) else NotReached
            raise kind(f"The API answered with HTTP {error.status_code}: {self._said(error)}") from None
        except sdk.APIConnectionError:
            raise NotReached(f"There is no connection to {mask(self.address or 'the API')}.") from None

    def _said(self, error: Any) -> str:
        body = as_object(error.body)
        message = as_string(as_object(body.get("error", body)).get("message")) or str(error.message)
        return clip(mask(message.replace(self._key, API_KEY) if len(self._key) > 7 else message), 200)


async def _body(response: Any) -> dict[str, Any]:
    """Read by hand: the SDKs do not check a reply's shape, and a compatible server may send any."""
    if (body := parse_object(await response.http_response.aread())) is None:
        raise NoAnswer("The API's response was cut off or malformed.")
    return body
