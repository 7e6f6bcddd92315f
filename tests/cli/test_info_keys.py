"""What `info` says of keys that glide, and of the words that route."""


def test_keys_that_glide_are_marked(warpfx):
    facts = warpfx.json("info mix")
    keys = facts["parameters"] + facts["host_keys"]
    assert {key["name"]: key["glides"] for key in keys} == {
        "bus": False, "level": True, "bypass": False, "id": False}
    lines = warpfx.text("info matrix").splitlines()
    assert [line.split()[0] for line in lines if line.endswith("(glides)")] == ["wet", "dry"]


def test_routing_is_listed(warpfx):
    names = {row["name"] for row in warpfx.json("list effects")["effects"]}
    assert {"tap", "take", "mix"} <= names
