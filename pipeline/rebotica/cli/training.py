"""The commands that lead to a new model."""

import logging
import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from rebotica.cli import options
from rebotica.cli.printing import print_json

log = logging.getLogger("rebotica")


class Corpus(StrEnum):
    PHARMACONER = "pharmaconer"


def train(
    recipe: Annotated[str, Argument(help="The name of a bundled recipe, such as small, or a .toml file.")],
    train: Annotated[Path, Option(help="A brat folder or a CoNLL file, with any labels.")],
    out: Annotated[Path, Option(help="The model folder to write.")],
    dev: Annotated[Path | None, Option(help="Held-out documents to score on, before any last fit on them.")] = None,
    unlabelled: Annotated[list[Path] | None, Option(help="Texts for word vectors and distilling. Repeatable.")] = None,
    auxiliary: Annotated[list[Path] | None, Option(help="A corpus for multitask training. Repeatable.")] = None,
    terminology: options.Terminology = None,
    semantic_tag: options.SemanticTag = None,
    gazetteer: options.Gazetteer = None,
    changes: Annotated[list[str] | None, Option("--set", help="KEY=VALUE, to change the recipe. Repeatable.")] = None,
    work: Annotated[Path, Option(help="The folder for checkpoints.")] = Path("runs"),
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model. After a stop, the same command goes on."""
    from rebotica.recipes import load_recipe
    from rebotica.training.corpora import Inputs
    from rebotica.training.model import train_model
    from rebotica.training.pos_tagger import train_pos_tagger
    from rebotica.training.publishing import check_is_a_pos_tagger

    settings = load_recipe(recipe, changes or ())
    if settings.pos_tagger:
        check_is_a_pos_tagger(out, overwrite)
        print_json(train_pos_tagger(settings.pos_tagger, settings.seed, train, dev, out))
    else:
        inputs = Inputs(train, dev, unlabelled or (), auxiliary or (), terminology or (), semantic_tag or (), gazetteer)
        print_json(train_model(Path(recipe).stem, settings, inputs, out, work, overwrite))
    log.info("Wrote %s", out)


def build(
    data: Annotated[Path, Argument(help="The folder of public corpora and terminologies.")],
    parts: Annotated[list[str] | None, Argument(help="The parts to rebuild. Without any, all of them.")] = None,
    out: Annotated[Path, Option(help="The model folder. A new one starts as the bundled model.")] = Path("runs/model"),
    work: Annotated[Path, Option(help="The folder for checkpoints.")] = Path("runs/build"),
    without_dev: Annotated[bool, Option("--without-dev", help="Learn nothing from dev, to score on it.")] = False,
) -> None:
    """Rebuild the shipped model, or some of its parts. After a stop, the same command goes on."""
    from rebotica.training.build import build_model

    build_model(data, parts or (), out, work, with_dev=not without_dev)
    log.info("Wrote %s", out)


def download(
    corpus: Annotated[Corpus, Argument(help="The corpus to fetch.")],
    folder: Annotated[Path, Argument(help="Where to unpack it.")] = Path("data"),
    url: Annotated[str | None, Option(help="A mirror of the archive.")] = None,
    sha256: Annotated[str | None, Option(help="The checksum that the archive must have.")] = None,
) -> None:
    """Fetch a corpus, and print the command that trains on it."""
    from rebotica.training.download import PHARMACONER, download_corpus

    train, dev = download_corpus(url or PHARMACONER, folder, sha256)
    print(shlex.join(["rebotica", "train", "small", "--train", str(train), "--dev", str(dev), "--out", "my-model"]))
