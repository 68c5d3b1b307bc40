"""Requests that must be refused, and change nothing."""

import json

import pytest

from corefnet.annotation.server import token_for
from corefnet.errors import ConfigError
from corefnet.web.guard import MAX_BODY_BYTES
from tests.annotation.helpers import HER, MARA, tale

JSON = {"content-type": "application/json"}


def test_malformed_stale_and_oversized_requests_change_nothing(table):
    page = table([tale()])
    good = page.submission("link", mention=HER, antecedent=MARA)
    spans = [[3, 3], [-1, 2], [2, 99], [2], [2.5, 3], ["2", "3"], [True, 3], None, MARA, [0, 10**30]]
    actions = [
        *(good["action"] | {"mention": span} for span in spans),
        good["action"] | {"mention": MARA, "antecedent": HER},
        good["action"] | {"extra": 1},
        {"kind": "destroy"},
        {"kind": "undo", "entry": 1},
        {"kind": "group", "clusters": [[]]},
        {"kind": "complete", "clusters": [[MARA], [MARA]]},
    ]
    changes = [
        {"author": ""},
        {"author": "\ud800"},
        {"key": "k" * 500},
        {"document": "none"},
        {"revision": 7},
        {"seconds": -1},
    ]
    bodies = [
        json.dumps(good | change)
        for change in (*changes, {"seconds": float("nan")}, *({"action": each} for each in actions))
    ]
    for body in (*bodies, "", "{", "[]", "[" * 100_000, b"\xff\xfe"):
        response = page.client.post("/api/actions", content=body, headers=JSON)
        assert response.status_code in (400, 404, 409, 422) and response.json()["error"], body
    for body in (b" " * (MAX_BODY_BYTES + 1), iter([b" " * MAX_BODY_BYTES, b"  "])):
        assert page.client.post("/api/actions", content=body, headers=JSON).status_code == 413
    assert page.client.post("/api/actions", content=json.dumps(good)).status_code == 415
    assert page.client.get("/api/review?author=a&document=none").status_code == 404
    assert page.client.get("/project.sqlite").status_code == page.client.get("/docs").status_code == 404
    assert not table().project.entries and page.send(good).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "[::1]:8765"}, 200),
        ({"host": "Lab.example"}, 200),
        ({"host": "other.example:8765"}, 403),
        ({"host": "127.0.0.1.other.example"}, 403),
        ({"host": "other.example@127.0.0.1"}, 403),
        ({"host": "[oops"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9999"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(table, headers, status):
    response = table([tale()], hosts=["lab.example"]).client.get("/api/documents", headers=headers)
    assert response.status_code == status and ("tale" in response.text) == (status == 200)
    assert "default-src 'self'" in response.headers["content-security-policy"]


def test_a_token_guards_everything_but_the_empty_page(table):
    client = table([tale()], token="a-long-enough-token").client
    for token, status in ((None, 401), ("wrong", 401), ("a-long-enough-token", 200)):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        assert client.get("/api/documents", headers=headers).status_code == status
    assert client.get("/").status_code == 200


def test_only_loopback_does_without_a_token(monkeypatch):
    monkeypatch.delenv("COREFNET_TOKEN", raising=False)
    assert [token_for(host) for host in ("127.0.0.1", "localhost", "::1")] == [None] * 3
    assert all(len(token_for(host)) >= 32 for host in ("0.0.0.0", "", "lab.example"))
    monkeypatch.setenv("COREFNET_TOKEN", "short")
    with pytest.raises(ConfigError, match="too weak"):
        token_for("0.0.0.0")
