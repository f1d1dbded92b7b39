"""`dedupd search`: rank the library by its likeness to a picture or to some words."""

import os
from argparse import Namespace

from dedupd.daemon.cli import console
from dedupd.daemon.engine.semantic import semantic_of
from dedupd.daemon.settings import Settings
from dedupd.daemon.state.folder import StateFolder
from dedupd.index.errors import DedupdError, UnreadableError
from dedupd.index.jobs import run_here
from dedupd.index.match import matching


def main(args: Namespace, settings: Settings) -> int:
    if not settings.semantic.enabled:
        raise DedupdError(
            "search needs a neural network; install dedupd with its `semantic` extra, and set "
            "semantic.enabled = true"
        )
    with StateFolder(settings) as state:
        semantic, catalog, own = semantic_of(state.catalog, settings.semantic), state.catalog, ""
        if args.image is not None:
            try:
                side = run_here(matching.side_of_file(catalog, args.image), settings.limits)
                vector, own = run_here(semantic.vector_of(side), settings.limits), side.path
            except UnreadableError as error:
                raise DedupdError(f"cannot read {args.image}: {error}") from None
        else:
            words = os.fsencode(args.text).decode(errors="replace").strip()
            vector = semantic.vector_of_text(words) if words else None
        if vector is None:
            raise DedupdError("give a photo after --image, or some words after --text")
        if missing := catalog.hashed_count() - len(semantic.vectors):
            console.warn(
                f"{missing:,} of the pictures are not searched, because the model has not seen "
                "them yet; the daemon shows them to it in the background"
            )
        ranked = [
            (entry.path, min(1.0, cosine))
            for picture, cosine in semantic.vectors.nearest(vector, args.limit + 1)
            for entry in catalog.files_of(picture, args.limit + 1)
            if entry.path != own and cosine >= (args.threshold or -1)
        ][: args.limit]
    for path, cosine in ranked:
        if args.json:
            console.emit({"path": path, "cosine": round(cosine, 4)})
        else:
            console.say(f"{cosine:6.3f}  {path}")
    return 0 if ranked else 1
