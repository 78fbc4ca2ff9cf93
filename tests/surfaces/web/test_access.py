import pytest

from gatepost.core.calls.event import Ruling
from gatepost.core.error import GatepostError
from gatepost.surfaces.web.access import KEY, MAX_BODY
from gatepost.surfaces.web.credentials import Credentials, Use


def test_nobody_reads_or_acts_without_the_token(site):
    lesser = [site.credentials.to(use) for use in Use]
    for token in (None, "wrong", "é", *lesser):
        assert site.call("off", {"duration": "1h"}, token=token).refusal == (401, "no-token")
        assert {
            site.get(path, token=token).status for path in ("/", "/api/events", "/api/openapi.json")
        } == {401}
    assert site.request("POST", f"/api/status?token={site.token}", token=None).status == 401
    assert site.request("POST", "/mcp", "{}", token=None).status == 401
    assert site.call("status").json["enforcement"] == "enforcing"
    assert site.get("/healthz", token=None).json == {"status": "ok"}
    assert [
        site.get("/metrics", token=token).status
        for token in (None, site.credentials.to(Use.METRICS))
    ] == [401, 200]


def test_another_host_or_origin_is_refused_even_with_the_token(site):
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80"):
        assert site.call("status", headers={"Host": host}).refusal == (403, "wrong-host")
    for origin in ("https://example.com", "null", "http://127.0.0.1:1"):
        assert site.call("status", headers={"Origin": origin}).refusal == (403, "wrong-origin")
    assert site.call("status", headers={"Origin": site.origin}).status == 200


def test_the_link_logs_in_and_the_cookie_alone_only_reads(site):
    login = site.get(f"/%2Fexample.com?token={site.token}", token=None)
    path, _, key = login.headers["Location"].partition("#key=")
    cookie = {"Cookie": login.headers["Set-Cookie"].partition(";")[0]}
    assert path == "/example.com"
    assert site.token not in str(login.headers)
    assert "HttpOnly" in str(login.headers)
    page = site.get("/", headers=cookie, token=None)
    assert page.status == 200
    assert key not in page.text
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert site.call("status", headers=cookie, token=None).status == 401
    assert site.call("status", headers={KEY: key}, token=None).status == 401
    assert site.call("status", headers=cookie | {KEY: key}, token=None).status == 200


def test_logging_in_keeps_the_rest_of_the_address(site):
    login = site.get(f"/decisions?words=a%26b&token={site.token}&ruling=ask", token=None)
    assert login.headers["Location"].startswith("/decisions?words=a%26b&ruling=ask#key=")


def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_so(site):
    declared = {"Content-Length": str(MAX_BODY + 1)}
    assert site.request("POST", "/api/status", headers=declared).refusal == (413, "too-large")
    assert site.request("POST", "/api/status", iter([b" " * MAX_BODY, b"{}"])).refusal == (
        413,
        "too-large",
    )


def test_the_token_lasts_until_it_is_renewed(repo):
    places = repo.app().places
    first = Credentials.stored(places).token
    assert Credentials.stored(places).token == first
    assert Credentials.stored(places, renew=True).token != first


def test_the_token_is_kept_from_agents(agent, repo):
    places = repo.app().places
    Credentials.stored(places)
    file = places.state / "operator.token"
    assert file.stat().st_mode & 0o777 == 0o600
    for command in (f"cat {file}", "gatepost serve", "gatepost mcp --operator"):
        assert agent.shell(command).ruling is Ruling.DENY, command


@pytest.mark.parametrize("blank", ["", "\r\n", "\ufeff", "\ufeff\r\n", "\u00a0\n"])
def test_a_token_file_that_was_emptied_admits_nobody(repo, blank):
    places = repo.app().places
    Credentials.stored(places)
    (places.state / "operator.token").write_bytes(blank.encode())
    credentials = Credentials.stored(places)
    assert not credentials.accepts("")
    assert credentials.token == Credentials.stored(places).token


def test_a_token_file_that_holds_something_else_is_refused_until_it_is_renewed(repo):
    places = repo.app().places
    token = Credentials.stored(places).token
    (places.state / "operator.token").write_text(token, "utf-16")
    with pytest.raises(GatepostError, match="holds no token"):
        Credentials.stored(places)
    assert Credentials.stored(places, renew=True).token != token
