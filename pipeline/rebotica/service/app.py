"""The service's routes. No answer to a faulty request, and no log line, repeats a value of the request."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cache
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from rebotica.bundled import RELEASE
from rebotica.document import Document
from rebotica.errors import ReboticaError
from rebotica.model import Model
from rebotica.options import ALL_LAYERS, Options
from rebotica.pipeline import run_stages
from rebotica.service import messages
from rebotica.stage import Fills

log = logging.getLogger("rebotica")
_MOST_FAULTS = 10
_KEY = re.compile(r"[^\W\d][\w-]{0,31}")
# FastAPI can send requests and errors to an OpenTelemetry collector that the environment names.
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False)


class _Models:
    """A model for each choice of layers. They share their parts, and serve one request at a time.

    Their caches are not made for threads.
    """

    def __init__(self, options: Options) -> None:
        self._lock = threading.Lock()
        options, parts = replace(options, facts=True, runners_up=False, for_records=False), dict[object, Any]()
        first = Model(options, parts)
        self.layers = list(first.stored.manifest.layers)
        self._usual = frozenset(layer.name for layer in first.layers.chosen)
        self._load = cache(
            lambda names: first if names == self._usual else Model(replace(options, layers=tuple(names)), parts)
        )

    @contextmanager
    def using(self, layers: str | list[str] | None) -> Iterator[Model]:
        names = frozenset(Options.of(layers=layers).layers) or self._usual
        if not names <= {*self.layers, ALL_LAYERS}:
            raise HTTPException(422, f"layers: give some of {', '.join(self.layers)}; or all.")
        with self._lock:
            try:
                yield self._load(frozenset(self.layers) if ALL_LAYERS in names else names)
            except ReboticaError as error:
                log.error("%s", error)
                raise HTTPException(500, "The model could not be loaded. The service's log says why.") from None
            except Exception as error:  # its own words may quote the note
                log.error("A request failed (%s)", type(error).__name__)
                raise HTTPException(500, "The request failed. Try the note in smaller parts.") from None


def make_app(options: Options) -> FastAPI:
    models = _Models(options)
    # The pages at /docs and /redoc would fetch their scripts from elsewhere.
    app = FastAPI(
        title="rebotica",
        version=RELEASE,
        docs_url=None,
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
        max_body_size=messages.LARGEST_BODY,
    )

    @app.post("/annotate", response_model=messages.Mentions)
    def annotate(request: messages.AnnotateRequest) -> JSONResponse:
        """The rows that `rebotica annotate` writes for these notes."""
        with_facts = options.facts if request.facts is None else request.facts
        documents = [Document(name, text) for name, text in request.texts()]
        with models.using(request.layers) as model:
            documents = run_stages(model, documents, given=() if with_facts else [Fills.FACTS])
        return JSONResponse({"mentions": [row for document in documents for row in document.to_rows()]})

    @app.get("/lookup", response_model=messages.Candidates)
    def lookup(
        term: Annotated[str, Query(min_length=1, max_length=messages.LONGEST_TERM)], layers: str | None = None
    ) -> dict[str, Any]:
        """The candidate concepts for a name, the likeliest first."""
        with models.using(layers) as model:
            return {"concepts": list(map(asdict, model.lookup(term)))}

    @app.get("/health")
    async def health() -> messages.Health:
        return messages.Health(status="ok", version=RELEASE, layers=models.layers)

    @app.exception_handler(RequestValidationError)
    async def refuse(request: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": list(map(_without_input, error.errors()[:_MOST_FAULTS]))}, 422)

    return app


def _without_input(fault: dict[str, Any]) -> dict[str, Any]:
    """An unknown key is named only if it looks like a key, since a note can be sent as one."""
    place = [step for step in fault["loc"] if isinstance(step, int) or _KEY.fullmatch(step)]
    return {"loc": place, "msg": fault["msg"], "type": fault["type"]}
