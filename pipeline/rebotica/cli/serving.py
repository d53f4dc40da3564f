"""The command that starts the service."""

from typing import Annotated

from typer import Option

from rebotica.cli import options
from rebotica.errors import require


def serve(
    port: Annotated[int, Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on. The service has no authentication.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(help="Another name that clients call it by. Repeatable.")] = None,
    model: options.Model = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    gazetteer: options.Gazetteer = None,
    threshold: options.Threshold = None,
    layers: options.Layers = None,
    facts: options.Facts = False,
    medicines: options.Medicines = None,
    cues: options.Cues = None,
) -> None:
    """Annotate notes that programs send over HTTP."""
    for module in ("fastapi", "uvicorn"):
        require(module, "serve")
    from dataclasses import replace

    from rebotica.options import Options
    from rebotica.service import server

    # Any request may ask for facts, so cues are welcome without --facts.
    chosen = Options.of(model, terminology, semantic_tag, gazetteer, threshold, layers, True, medicines, cues)
    server.serve(replace(chosen, facts=facts), host, port, allow_host or ())
