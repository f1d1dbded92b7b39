"""Ask the server as the review page does."""

from systems import own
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


def pick(call, group, keeper=None, ticks=None, others=False, name="duplicates"):
    """Makes the picks, and gives the request for the group as it is shown then."""
    picks = [(keeper, "keeper")] if keeper else []
    picks += [(id, "goes" if goes else "stays") for id, goes in (ticks or {}).items()]
    for id, made in picks:
        asked = {"group": group["id"], "file": id, "pick": made}
        assert call("POST", f"/page/{name}/picks", asked).status == 200
    [shown] = [each["as_shown"] for each in groups(call, name) if each["id"] == group["id"]]
    return {"selection": {"ids": [shown]}, "instead": "others" if others else None}


def id_of(group, name):
    files = (each for each in group["files"] if each["key"] != "new")
    return next(each["id"] for each in files if each["path"].endswith(own(name)))
