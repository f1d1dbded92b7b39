"""A folder with a quarantine, on a drive that can be unplugged."""

from pictures import fill


def everything(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def with_copies(folder):
    for name in ("Rome", "Downloads"):
        fill(folder / name, [0, 1])
    return folder


def cleaned(world, folder):
    world.once(with_copies(folder))
    world.cli("clean", "--yes")
    assert len(world.held()) == 2
    return folder


def unplug(folder):
    folder.rename(f"{folder}.off"), folder.mkdir()


def plug_in(folder):
    folder.rmdir(), folder.with_name(f"{folder.name}.off").rename(folder)
