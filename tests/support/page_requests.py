"""Ask the server as the review page does."""

from world import wait_until

EVERYTHING = {"selection": {"matching": {}}}


def groups(call, name="duplicates"):
    def is_ready():
        page = call("POST", f"/page/groups/{name}", {}).json
        return page["found"] and not any(group.get("measuring") for group in page["items"])

    wait_until(is_ready)
    return call("POST", f"/page/groups/{name}", {}).json["items"]


def settled(call, reply):
    assert reply.status == 200, reply.data
    while reply.json["stage"] in ("planning", "working"):
        reply = call("GET", f"/page/actions/{reply.json['id']}")
    return reply.json


def plan(call, verb, asked):
    return settled(call, call("POST", f"/page/plans/{verb}", asked))


def confirm(call, action):
    return settled(call, call("POST", f"/page/actions/{action['id']}", action))


def pick(group, keeper=None, ticks=None, others=False):
    files = {id: "goes" if goes else "stays" for id, goes in (ticks or {}).items()}
    files |= {keeper: "keeper"} if keeper else {}
    return {"selection": {"ids": [group["as_shown"]]}, "picks": {"files": files, "others": others}}


def id_of(group, name):
    return next(f["id"] for f in group["files"] if f["key"] != "new" and f["path"].endswith(name))
