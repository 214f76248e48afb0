"""Reaches the policy's Qdrant, and says in plain words why if it cannot."""

import os
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING

from retro_pipeline.core.errors import RetroError
from retro_pipeline.core.files import private_by_default
from retro_pipeline.core.hosts import is_on_this_machine, untrusted_host_reason
from retro_pipeline.core.masking import API_KEY, mask
from retro_pipeline.core.text import clip, sentence
from retro_pipeline.core.workspace import retro_home
from retro_pipeline.records.policy import LOCAL_QDRANT, QDRANT_KEY

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

_SECONDS_FOR_A_REQUEST = 30


class NotPublished(RetroError):
    """Publishing failed, which does not stop the rest of the run."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"The vectors were not published to Qdrant. {sentence(cause)} The next run tries again.")


def local_folder() -> Path:
    """Returns the folder of Qdrant's local mode.

    It is never in the project: local mode unpickles what it finds, and a cloned repository could bring that along.
    """
    return retro_home() / "qdrant"


@contextmanager
def connect(place: str, offline: bool) -> Iterator["QdrantClient"]:
    """Yields a Qdrant client. Any failure of Qdrant, also within the block, is raised as NotPublished."""
    is_local, key = place == LOCAL_QDRANT, os.environ.get(QDRANT_KEY, "").strip()
    if not is_local:
        if distrust := untrusted_host_reason(place):
            raise NotPublished(distrust)
        if offline and not is_on_this_machine(place):
            raise NotPublished(f"{place} is not on this machine, and the run is offline.")
        if not (key.isascii() and key.isprintable()):  # the HTTP library would quote it
            raise NotPublished(f"{QDRANT_KEY} holds a line break or another character that no key has.")
    try:
        from qdrant_client import QdrantClient
    except ImportError:
        raise NotPublished("That needs an extra: in the clone, run `pip install '.[qdrant]'`.") from None
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "Payload indexes have no effect")
        if is_on_this_machine(place):
            warnings.filterwarnings("ignore", "Api key is used with an insecure")
        if is_local:
            stack.enter_context(private_by_default())
            client = _open_folder()
        else:
            stack.enter_context(_explained(place, key))
            # Without `port`, the client would add 6333 to an address that names none.
            client = QdrantClient(
                url=place, port=None, api_key=key or None, timeout=_SECONDS_FOR_A_REQUEST, check_compatibility=False
            )
        yield stack.enter_context(closing(client))


def _open_folder() -> "QdrantClient":
    from qdrant_client import QdrantClient

    folder = local_folder()
    try:
        return QdrantClient(path=str(folder))
    except Exception as error:  # a damaged file fails in JSON, SQLite, pickle or pydantic
        if "already accessed" in str(error):
            raise NotPublished(f"Another program has {folder} open, and local mode allows one at a time.") from None
        cause = clip(str(error), 200)
        raise NotPublished(f"{folder} cannot be opened ({cause}). If it is damaged, delete it.") from None


@contextmanager
def _explained(address: str, key: str) -> Iterator[None]:
    from qdrant_client.common.client_exceptions import QdrantException
    from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

    def said(text: object) -> str:
        return clip(mask(str(text).replace(key, API_KEY) if key else str(text)), 200)

    not_qdrant = f"What answers at {address} is not Qdrant's REST API."
    try:
        yield
    except UnexpectedResponse as error:
        if error.status_code in (401, 403):
            fault = f"refused the key in {QDRANT_KEY}" if key else f"needs a key in {QDRANT_KEY}"
            raise NotPublished(f"{address} {fault} (HTTP {error.status_code}).") from None
        body = said(error.content.decode("utf-8", "replace"))
        raise NotPublished(f"{address} answered with HTTP {error.status_code}: {body}") from None
    except ResponseHandlingException as error:
        is_answer = isinstance(error.source, ValueError)
        cause = not_qdrant if is_answer else f"There is no connection to {address} ({said(error.source)})."
        raise NotPublished(cause) from None
    except QdrantException as error:
        raise NotPublished(f"{address} answered: {said(error)}") from None
    except (JSONDecodeError, UnicodeDecodeError, AssertionError):  # the client asserts that a reply has a result
        raise NotPublished(not_qdrant) from None
