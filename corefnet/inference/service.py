"""A resolver over HTTP. Requests that arrive together are resolved together."""

import asyncio
import json
from collections import deque
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Annotated, Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictStr

from corefnet import __version__
from corefnet.document import Document
from corefnet.inference.resolver import Resolver
from corefnet.web.guard import Guard

MAX_BODY_BYTES, MAX_TEXTS = 2**21, 1000
#: A batch takes waiting requests until it holds this many characters, so that a short one is not kept long.
_BATCH_CHARACTERS = 50_000


class Texts(BaseModel):
    model_config = ConfigDict(extra="forbid")

    texts: Annotated[list[StrictStr | None], Field(max_length=MAX_TEXTS, examples=[["Mara sold her boat."]])]
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    across_sentences: StrictBool | None = None


class Mention(BaseModel):
    text: str
    start_char: int
    end_char: int
    confidence: float


class Resolved(BaseModel):
    id: str
    text: str
    resolved_text: str
    clusters: list[list[Mention]]


class Documents(BaseModel):
    documents: list[Resolved]


class Batcher:
    """One thread runs the model. Whatever has arrived while it was busy is its next batch."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._thread = resolver, ThreadPoolExecutor(1)
        self._waiting: deque[tuple[Sequence[str], Future[list[Document]]]] = deque()

    async def resolve(self, texts: Sequence[str]) -> list[Document]:
        future = Future[list[Document]]()
        self._waiting.append((texts, future))
        self._thread.submit(self._work)
        return await asyncio.wrap_future(future)

    def _work(self) -> None:
        taken, size = [], 0
        while self._waiting and size < _BATCH_CHARACTERS:
            texts, future = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                taken.append((texts, future))
                size += sum(map(len, texts))
        try:
            found = iter(self._resolver.resolve([text for texts, _ in taken for text in texts]))
            for texts, future in taken:
                future.set_result(list(islice(found, len(texts))))
        except Exception as error:  # Each request must get an answer, whatever went wrong.
            for _, future in taken:
                future.set_exception(error)


def _json(content: Any, status: int = 200) -> Response:
    # ASCII, since a text may hold half of a character.
    return Response(json.dumps(content), status, media_type="application/json")


def make_service(
    resolver: Resolver,
    min_confidence: float | None = None,
    across_sentences: bool = False,
    token: str | None = None,
    hosts: Collection[str] = (),
) -> FastAPI:
    app, batcher = FastAPI(title="corefnet", version=__version__, redoc_url=None), Batcher(resolver)
    app.add_middleware(Guard, token=token, hosts=hosts, is_page=False, most_bytes=MAX_BODY_BYTES)

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"[:300]
        return _json({"error": f'{problem}. Send {{"texts": ["..."]}} as application/json.'}, 422)

    @app.exception_handler(400)
    def refuse_undecodable(request: Request, error: Exception) -> Response:
        return _json({"error": "the body is no JSON in UTF-8. Encode it so."}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    @app.post("/resolve", response_model=Documents, responses={413: {"description": f"Over {MAX_BODY_BYTES:,} bytes"}})
    async def resolve(body: Texts) -> Response:
        """A document for each text, in order. Offsets count code points, and ends are exclusive."""
        least = min_confidence if body.min_confidence is None else body.min_confidence
        across = across_sentences if body.across_sentences is None else body.across_sentences
        found = enumerate(await batcher.resolve([text or "" for text in body.texts]), start=1)
        return _json({"documents": [each.to_json(least, across) | {"id": f"text_{at}"} for at, each in found]})

    return app
