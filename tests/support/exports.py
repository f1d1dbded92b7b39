"""Other programs' libraries and backups, with only the tables and keys that matter."""

import hashlib
import json
import plistlib
import sqlite3
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

from tagged import picture
from world import visible

BUNDLE = "Photos Library.photoslibrary"
ROLL, MAC = "CameraRollDomain/Media", "/Users/ann/Pictures/iPhoto Library"
NOON_OF_2015 = 1420113600 - 978307200  # as Apple counts
_SCHEMA = """
    create table {assets} (Z_PK, ZUUID, ZDIRECTORY, ZFILENAME, ZDATECREATED, ZFAVORITE, ZHIDDEN,
        ZTRASHEDSTATE, ZLATITUDE, ZLONGITUDE);
    create table ZADDITIONALASSETATTRIBUTES (Z_PK, ZASSET, ZORIGINALFILENAME, ZTITLE,
        ZTIMEZONEOFFSET);
    create table ZASSETDESCRIPTION (ZASSETATTRIBUTES, ZLONGDESCRIPTION);
    create table ZKEYWORD (Z_PK, ZTITLE);
    create table Z_1KEYWORDS (Z_1ASSETATTRIBUTES, Z_{n}KEYWORDS);
    create table ZGENERICALBUM (Z_PK, ZKIND, ZTITLE, ZTRASHEDSTATE);
    create table Z_{n}ASSETS (Z_{n}ALBUMS, Z_3ASSETS);
    create table ZPERSON (Z_PK, ZFULLNAME);
    create table ZDETECTEDFACE (ZASSET{face}, ZPERSON{face});
"""
VERSIONS = {
    5: {"assets": "ZGENERICASSET", "n": 26, "face": ""},
    9: {"assets": "ZASSET", "n": 30, "face": "FORFACE"},
}


def asset_id(number):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(number))).upper()


def stored(number, end=".jpeg", folder="originals"):
    return f"{BUNDLE}/{folder}/{asset_id(number)[0]}/{asset_id(number)}{end}"


def database(fill):
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(path := Path(folder, "new"))) as opened, opened:
            fill(opened)
        return path.read_bytes()


def photos_database(assets, version=9):
    """`assets` has what is said of each picture, by its number."""
    names = VERSIONS[version]

    def fill(opened):
        def insert(table, *row):
            opened.execute(f"insert into {table} values ({','.join('?' * len(row))})", row)

        opened.executescript(_SCHEMA.format(**names))
        for n, said in assets.items():
            id, more = asset_id(n), n + 10**6
            place = said.get("stored", (id[0], f"{id}.jpeg"))
            flags = (said.get(each, 0) for each in ("favourite", "hidden", "trashed"))
            time, position = said.get("time", NOON_OF_2015), said.get("place", (-180.0, -180.0))
            insert(names["assets"], n, id, *place, time, *flags, *position)
            name = said.get("name", f"IMG_{n}.JPG")
            insert("ZADDITIONALASSETATTRIBUTES", more, n, name, said.get("title"), 3600)
            insert("ZASSETDESCRIPTION", more, said.get("caption"))
            insert("ZKEYWORD", n, said.get("keyword"))
            insert("Z_1KEYWORDS", more, n)
            insert("ZGENERICALBUM", n, 2, said.get("album"), 0)
            insert(f"Z_{names['n']}ASSETS", n, n)
            insert("ZPERSON", n, said.get("person"))
            insert("ZDETECTEDFACE", n, n)

    return database(fill)


def photos_library(assets, version=9):
    """A picture's bytes are under `data`, unless it is only in the cloud."""
    files = {stored(n): said["data"] for n, said in assets.items() if "data" in said}
    return files | {f"{BUNDLE}/database/Photos.sqlite": photos_database(assets, version)}


def iphone_backup(on_the_phone, is_encrypted=False):
    """Each name is a domain and a path."""
    hashes = {name: hashlib.sha1(name.encode()).hexdigest() for name in on_the_phone}

    def fill(opened):
        opened.execute("create table Files (fileID, domain, relativePath, flags, file)")
        rows = ((id, *name.split("/", 1)) for name, id in hashes.items())
        opened.executemany("insert into Files values (?, ?, ?, 1, null)", rows)

    files = {f"0008/{id[:2]}/{id}": on_the_phone[name] for name, id in hashes.items()}
    about = plistlib.dumps({"IsEncrypted": is_encrypted})
    return files | {"0008/Manifest.db": database(fill), "0008/Manifest.plist": about}


def iphoto(entries, files, **more):
    listed = {"Master Image List": entries} | more
    files = files | {"AlbumData.xml": plistlib.dumps(listed)}
    return {f"iPhoto Library/{name}": data for name, data in files.items()}


def phone(assets, files):
    assets = {n: {"stored": ("DCIM/100APPLE", f"IMG_{n}.JPG")} | said for n, said in assets.items()}
    files = files | {"PhotoData/Photos.sqlite": photos_database(assets)}
    return iphone_backup({f"{ROLL}/{name}": data for name, data in files.items()})


def change_photos(source, script):
    with closing(sqlite3.connect(source / BUNDLE / "database/Photos.sqlite")) as opened:
        opened.executescript(script)


def as_json(value):
    return json.dumps(value).encode()


def flickr(name, /, **said):
    notes = {"id": "4123456789", "date_imported": "2020-01-01 00:00:00"} | said
    return {f"data-download-1/{name}": picture(), "notes/photo_4123456789.json": as_json(notes)}


def sidecars(world):
    return "".join(d.decode() for name, d in visible(world.root).items() if name.endswith(".xmp"))
