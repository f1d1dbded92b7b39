"""Open the embeddings, without importing NumPy or torch before they are wanted."""

from typing import TYPE_CHECKING

from dedupd.daemon.settings import SemanticSettings
from dedupd.index.storage.catalog import Catalog

if TYPE_CHECKING:
    from dedupd.index.semantic.lookup import Semantic


def semantic_of(catalog: Catalog, settings: SemanticSettings) -> "Semantic":
    """Raises ModelError if the extra or the model is missing."""
    from dedupd.index.semantic.lookup import Semantic

    return Semantic(catalog, settings.model, settings.threshold)
