"""The routes. docs/annotating.md describes them."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from corefnet.active.strategies.reading import unread_copies
from corefnet.annotation import library, replies
from corefnet.annotation.actions import Submission
from corefnet.annotation.background import Background
from corefnet.annotation.progress import progress
from corefnet.annotation.project import Conflict, NotFound, Stale
from corefnet.annotation.questions import Question
from corefnet.annotation.screen import differences_reply, screen
from corefnet.errors import CorefnetError, InputError, StorageError
from corefnet.files import read_text
from corefnet.web.guard import Guard

_STATIC = Path(__file__).with_name("static")
# Not guessed by mimetypes, which some systems teach that .js is plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_STATUSES = {NotFound: 404, Stale: 409, InputError: 422, StorageError: 507}
_LISTED = 200
GUIDELINES = "guidelines.txt"
DEFAULT_GUIDELINES = Path(__file__).with_name(GUIDELINES)

Author = Annotated[str, Query(min_length=1, max_length=100)]


class Place(BaseModel):
    author: Annotated[str, Field(min_length=1, max_length=100)]
    document: str | None = None
    whole: bool = False


def _json(content: Any, status: int = 200) -> Response:
    # ASCII, since a text may hold half of a character.
    return Response(json.dumps(content, separators=(",", ":")), status, media_type="application/json")


def make_app(
    background: Background, keeps_singletons: bool, token: str | None = None, hosts: Collection[str] = ()
) -> FastAPI:
    team, project = background.team, background.team.project
    app = FastAPI(openapi_url=None)  # Its documentation pages load scripts from elsewhere.
    app.add_middleware(Guard, token=token, hosts=hosts)

    @app.exception_handler(CorefnetError)
    def refuse(request: Request, error: CorefnetError) -> Response:
        return _json({"error": str(error)}, _STATUSES.get(type(error), 500))

    @app.exception_handler(HTTPException)
    def refuse_route(request: Request, error: HTTPException) -> Response:
        return _json({"error": error.detail}, error.status_code)

    @app.exception_handler(RequestValidationError)
    def refuse_malformed(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _json({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."[:300]}, 422)

    def status() -> replies.Reply:
        working = background.is_training or background.is_requested
        return progress(project) | {"training": working, "scoring_error": background.scoring_error}

    def reply(author: str, document: str | None, question: Question | None = None) -> replies.Reply:
        shown = replies.document_reply(team, document, keeps_singletons) if document else None
        last = project.undoable(author)
        return {
            "document": shown,
            "question": replies.question_reply(team, question, shown["clusters"]) if question and shown else None,
            "undo": last and {"entry": last.number, "document": last.document},
            "progress": status(),
        }

    @app.get("/api/question")
    def get_question(author: Author, document: str | None = None) -> Response:
        with team.lock:
            team.visit(author, document)
            question = team.question(author)
            waiting = question is None and team.is_waiting(author)
            return _json(reply(author, question.document if question else document, question) | {"waiting": waiting})

    @app.get("/api/task")
    def get_task(author: Author, editor: bool = False) -> Response:
        with team.lock:
            team.visit(author, None, editor=editor)
            if task := team.task(author):
                return _json({"task": replies.task_reply(task), "revision": project.revision(task.document)})
            return _json({"task": None, "waiting": team.is_waiting(author)})

    @app.get("/api/review")
    def get_review(author: Author, document: str) -> Response:
        with team.lock:
            team.visit(author, document, reviews=True)
            content = reply(author, document)
            return _json(content | {"waiting": not content["document"]["scored"]})

    @app.post("/api/screen")
    def post_screen(place: Place) -> Response:
        with team.lock:
            found = screen(team, place.author, place.document, place.whole, keeps_singletons)
            return _json(found | {"progress": status()})

    @app.get("/api/copies")
    def get_copies(document: str, entity: int) -> Response:
        with team.lock:
            return _json({"spans": unread_copies(project.labels(document), entity)})

    @app.get("/api/differences")
    def get_differences() -> Response:
        with team.lock:
            return _json(differences_reply(project))

    @app.get("/api/guidelines")
    def get_guidelines() -> Response:
        own = project.folder / GUIDELINES
        return _json({"text": read_text(own if own.is_file() else DEFAULT_GUIDELINES), "file": GUIDELINES})

    @app.get("/api/documents")
    def get_documents(
        search: str = "",
        start: Annotated[int, Query(ge=0)] = 0,
        count: Annotated[int, Query(ge=1, le=_LISTED)] = _LISTED,
        state: library.State | None = None,
        order: library.Order = "added",
    ) -> Response:
        with team.lock:
            rows = library.listed(project, search, state, order)
            return _json({"documents": rows[start : start + count], "total": len(rows)})

    @app.get("/api/progress")
    def get_progress(document: str | None = None) -> Response:
        with team.lock:
            return _json(status() | ({"revision": project.revision(document)} if document else {}))

    @app.post("/api/actions")
    def post_action(submission: Submission) -> Response:
        with team.lock:
            try:
                return _json({"entry": team.submit(submission).number})
            except Conflict as conflict:
                facts = replies.conflict_reply(project, submission.document, conflict)
                count = len(conflict.facts) + len(conflict.disagreements)
                return _json({"error": str(conflict), "conflict": facts, "contradicted": count}, 409)

    @app.post("/api/retrain")
    def post_retrain() -> Response:
        with team.lock:
            background.is_requested = True
            return _json(status(), 202)

    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    @app.get("/")
    @app.get("/{name}")
    def get_file(name: str = "index.html") -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name].read_bytes(), media_type=_TYPES[files[name].suffix])

    return app
