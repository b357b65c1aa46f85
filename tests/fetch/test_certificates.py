import ssl

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from monitor.config.settings import Settings
from monitor.config.subscription import Subscription
from monitor.config.tls import tls_context
from monitor.domain.errors import FetchError, InvalidEntryError
from monitor.fetch.post import post
from monitor.fetch.request import PageRequest
from monitor.pipeline.pages import preview
from monitor.runtime.untrusted import checked_keys
from tests.fetch.certificates import Certificate
from tests.fetch.wire import always, http_proxy, ok, once, redirect

ROOT = Certificate("Root")
MIDDLE = Certificate("Middle", ROOT)
COMPANY = Certificate("Company")


@pytest.fixture(autouse=True)
def store(monkeypatch, tmp_path_factory):
    """The system's store holds ROOT. It and certifi's are small, because real ones load slowly."""
    folder = tmp_path_factory.getbasetemp()
    (folder / "system.pem").write_text(ROOT.pem)
    (folder / "certifi.pem").write_text(Certificate("Public").pem)
    paths = ssl.get_default_verify_paths()._replace(openssl_cafile=str(folder / "system.pem"))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    monkeypatch.setattr("certifi.where", lambda: str(folder / "certifi.pem"))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(folder))
    return folder


@pytest.fixture
def serve(wire, tmp_path):
    def start(issuer, *chain, script=None, **keys):
        context = Certificate("site.test", issuer, **keys).served(tmp_path, *chain)
        return wire(script or always(ok()), context)

    return start


def test_ssl_cert_file_adds_to_the_systems_store(serve, monkeypatch, tmp_path, fetch):
    (tmp_path / "company.pem").write_text(COMPANY.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    for site in (serve(COMPANY), serve(MIDDLE, MIDDLE)):
        assert fetch(site.origin).document.body == b"hello"
        assert (
            post(site.origin, content=b"", headers={}, timeout=20, public_only=False).status == 200
        )


def test_a_machine_without_a_store_still_has_the_public_authorities(store):
    (store / "system.pem").unlink()
    assert [one["subject"] for one in tls_context().get_ca_certs()] == [
        ((("commonName", "Public"),),)
    ]


def test_an_authority_is_trusted_for_its_subscription_alone(serve, fetch, failure):
    site = serve(COMPANY)
    assert fetch(site.origin, ca=COMPANY.pem).document.body == b"hello"
    assert "subscription's ca" in failure(site.origin)
    assert fetch(serve(ROOT).origin, ca=COMPANY.pem).document.body == b"hello"
    assert "Hostname mismatch" in failure(f"https://localhost:{site.port}", ca=COMPANY.pem)


def test_the_authority_need_not_be_a_root_and_covers_robots_txt(serve, fetch):
    branch = Certificate("Branch", COMPANY)
    assert fetch(serve(branch).origin, ca=branch.pem, robots=True).document.body == b"hello"


def test_a_subscriptions_authority_does_not_vouch_for_the_proxy(serve, failure):
    proxy = serve(COMPANY, script=http_proxy(serve(COMPANY).port))
    text = failure("https://site.test/", proxy=proxy.origin, ca=COMPANY.pem)
    assert "the proxy's TLS certificate is not trusted" in text
    assert not proxy.heads


def test_the_file_names_a_path_beside_it(serve, tmp_path):
    settings = Settings().in_folder(tmp_path)
    own = Subscription(url=serve(COMPANY).origin, ca="company.crt")
    with pytest.raises(FetchError, match=r"ca: company\.crt cannot be read"):
        preview(settings, own)
    for content in (f"# 公司\n{COMPANY.key_pem}{COMPANY.pem}".encode(), COMPANY.der):
        (tmp_path / "company.crt").write_bytes(content)
        assert [block.text for block in preview(settings, own).blocks] == ["hello"]
    (tmp_path / "company.crt").write_text("secret")
    with pytest.raises(FetchError, match=r"ca: company\.crt holds no valid certificate"):
        preview(settings, own)


def test_a_check_finds_that_path_from_any_folder(serve, sqlite_installation):
    (sqlite_installation.folder / "company.crt").write_text(COMPANY.pem)
    entry = {"name": "intranet", "url": serve(COMPANY).origin, "ca": "company.crt"}
    sqlite_installation.configure(subscriptions=[entry])
    assert sqlite_installation.check()["intranet"]["status"] == "baseline"


def test_the_api_gives_text_and_reads_no_file(store):
    entry = {"url": "https://site.test/"}
    for text in (COMPANY.pem, COMPANY.pem.replace("\n", " ")):
        assert checked_keys(Settings(), entry | {"ca": text})[1].authorities(store) == COMPANY.pem
    for text, cause in [
        (str(store / "system.pem"), "not a path"),
        (COMPANY.pem + COMPANY.key_pem, "private key"),
        (COMPANY.pem.replace("MII", "AAA"), "no valid certificate"),
    ]:
        with pytest.raises(InvalidEntryError, match=cause):
            checked_keys(Settings(), entry | {"ca": text})


@pytest.mark.parametrize(
    "content",
    [
        MIDDLE.der,
        MIDDLE.pem,
        pkcs7.serialize_certificates([ROOT.parsed, MIDDLE.parsed], Encoding.DER),
    ],
    ids=["der", "pem", "pkcs7"],
)
def test_a_missing_intermediate_is_downloaded_once(content, serve, public_server, fetch):
    public_server["/moved"] = redirect("/issuer")
    public_server["/issuer"] = content
    site = serve(MIDDLE, issuer_url=public_server.url("/moved"), script=once(ok()))
    for _ in range(2):
        assert fetch(site.origin, auth=("me", "secret")).document.body == b"hello"
    [download] = public_server.received("/issuer")
    assert "Authorization" not in download.headers
    assert post(site.origin, content=b"", headers={}, timeout=20, public_only=False).status == 200
    assert len(site.heads) == 3


@pytest.mark.parametrize("sent", [0, 1])
def test_a_longer_chain_is_completed(sent, serve, public_server, fetch):
    low = Certificate("Low", MIDDLE, issuer_url=public_server.url("/middle"))
    public_server["/middle"], public_server["/low"] = MIDDLE.der, low.der
    site = serve(low, *[low][:sent], issuer_url=public_server.url("/low"))
    assert fetch(site.origin).document.body == b"hello"


def test_a_renewed_certificate_gets_its_new_intermediate(wire, public_server, tmp_path, fetch):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    site = wire(once(ok()), context)
    for issuer in (MIDDLE, Certificate("Middle", ROOT)):
        public_server["/"] = issuer.der
        leaf = Certificate("site.test", issuer, issuer_url=public_server.url())
        leaf.served(tmp_path, context=context)
        assert fetch(site.origin).document.body == b"hello"


@pytest.mark.parametrize(
    "forged",
    [
        Certificate("Forged"),
        Certificate("Forged", issuer_name="FORGED"),  # to OpenSSL, these are one name
        Certificate("Forged", COMPANY),
        Certificate("Forged", issuer_name="Root"),
        Certificate("Forged", Certificate("site.test", ROOT)),
    ],
    ids=["self-signed", "disguised", "unknown root", "bad signature", "signed by a site"],
)
def test_a_download_is_never_an_authority(forged, serve, public_server, failure):
    public_server["/"] = forged.der
    site = serve(forged, issuer_url=public_server.url())
    assert "TLS certificate is not trusted" in failure(site.origin)
    assert public_server.requests and not site.heads


def test_the_download_keeps_to_the_address_rule(serve, server, failure, make_fetcher):
    server["/"] = MIDDLE.der
    site = serve(MIDDLE, issuer_url=server.url())
    text = failure(site.origin)
    assert "could not be downloaded" in text and "private address" in text
    assert not server.requests
    assert make_fetcher(allow_private=True).fetch(PageRequest(site.origin)).document


@pytest.mark.parametrize(
    ("route", "cause"),
    [(bytes(200_000), "too large"), ("<html>", "no certificate"), (redirect("/"), "HTTP 302")],
    ids=["large", "no certificate", "loop"],
)
def test_a_failed_download_is_named(route, cause, serve, public_server, failure):
    public_server["/"] = route
    text = failure(serve(MIDDLE, issuer_url=public_server.url()).origin)
    assert "could not be downloaded" in text and cause in text


def test_each_cause_has_its_step(serve, wire, failure):
    assert "renew" in failure(serve(ROOT, days=-1).origin)
    assert "clock" in failure(serve(ROOT, days=5).origin)
    assert "subscription's ca" in failure(serve(None).origin)
    assert "another name" in failure(f"https://localhost:{serve(ROOT).port}")
    plain = wire(lambda peer: (peer.send(ok()), peer.stall()))
    assert "http://" in failure(f"https://127.0.0.1:{plain.port}")


def test_older_ciphers_that_browsers_still_offer(wire, tmp_path, fetch):
    leaf = Certificate("site.test", ROOT, key=rsa.generate_private_key(65537, 2048))
    for cipher in ("AES128-GCM-SHA256", "ECDHE-RSA-AES128-SHA"):
        context = leaf.served(tmp_path)
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(cipher)
        assert fetch(wire(always(ok()), context).origin).document.body == b"hello"
