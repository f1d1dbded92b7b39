"""A zip of the repository holds the links in src/dedupd as text; make them links again."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RestoreLinks(BuildHookInterface):
    """Only an editable install goes through the links."""

    def initialize(self, version, build_data):
        for name in ("daemon", "index") if version == "editable" else ():
            link = Path(self.root, "src/dedupd", name)
            if not link.is_dir():
                link.unlink(missing_ok=True)
                link.symlink_to(f"../../{name}")
