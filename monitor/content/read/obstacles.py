"""Recognises pages that stand in for the real one: challenges, rate limits, waiting rooms."""

import re

from monitor.content.page import CONTENT, Page
from monitor.domain.errors import NoSuchPageError, ObstacleError

_TERSE, LONGEST_OBSTACLE = 400, 1500
_ERROR_KEY = re.compile(
    r"err\w*|(?:status_?)?code|message|msg|detail|status|success|ok|request_?id|documentation_url"
    r"|retry_?after|timestamp|path"
)
# Ordinary pages have these titles too.
_TOPICS = (
    r"(?:waiting room|security check\w*|captcha|slow down|one more step|file d.attente|验证码)\W*"
)
_NOT_FOUND = r"(?:404 )?(?:(?:page )?not found|页面不存在|页面未找到|找不到页面)"
# For each cause: what such a page is titled, and how one of its sentences begins.
_CAUSES = {
    "a bot challenge": (
        r"just a moment|attention required|access denied|are you a (?:robot|human)|robot check"
        r"|(?:security|browser|human|bot) (?:check(?:point)?|verification)|captcha|one more step"
        r"|pardon our interruption|ddos-guard|request (?:rejected|blocked)|403 forbidden"
        r"|client challenge|nur einen moment|un instant|安全验证|人机验证|访问验证|验证码|请稍候",
        r"(?:please )?(?:verify|verifying|confirm|prove) (?:that )?you(?: are|'re|’re) "
        r"(?:a human|human|not a (?:ro)?bot)|checking (?:your browser|if the site connection)"
        r"|making sure you.re not a bot|(?:please )?enable "
        r"(?:javascript and cookies|js and disable)"
        r"|(?:please )?(?:complete|solve) the (?:security check|captcha)|press (?:&|and) hold"
        r"|(?:sorry, )?you have been blocked|(?:our systems|we) have detected unusual"
        r"|request unsuccessful|the requested url was rejected"
        r"|请完成.{0,6}验证|请.{0,4}拖动.{0,4}滑块"
        r"|正在(?:验证|检查)您|(?:bitte )?bestätigen sie,? dass sie (?:ein mensch|kein roboter)"
        r"|(?:veuillez )?(?:confirme|vérifie)[rz] que vous "
        r"(?:êtes (?:un )?humain|n.êtes pas un robot)"
        r"|(?:confirm|verifi)\w+ que (?:usted )?(?:eres|es|no eres|no es) "
        r"(?:un )?(?:\w+ )?(?:humano|robot)"
        r"|(?:あなたが)?(?:ロボットではない|人間である)ことを確認",
    ),
    "a rate-limit page": (
        r"(?:error )?(?:429 )?too many requests|rate limit(?:ed| exceeded| reached)|slow down"
        r"|(?:访问|请求|操作)(?:过于|太)?频繁",
        r"too many requests|rate limit (?:exceeded|reached)|you(?: are|'re|’re) being rate.limited"
        r"|you(?: have|'ve|’ve) (?:sent|made) too many|you have exceeded .{0,20}(?:rate|request)"
        r"|您?的?(?:访问|请求|操作)(?:过于|太)?(?:频繁|频率过)|(?:ただいま|只今|現在)?、?アクセスが集中"
        r"|(?:zu viele anfragen|trop de requêtes|demasiadas (?:solicitudes|peticiones))",
    ),
    "a waiting room": (
        r"(?:virtual )?waiting room|queue-it|you are (?:now )?in (?:line|the queue)|排队中"
        r"|(?:sie sind in der )?warteschlange|file d.attente|sala de espera virtual",
        r"you(?: are|'re|’re) (?:now )?in (?:line|(?:the|a) (?:virtual )?(?:queue|waiting room))"
        r"|your (?:estimated wait time|(?:place|position|number) in (?:the )?(?:line|queue))"
        r"|sie (?:sind|befinden sich) (?:jetzt )?(?:in der warteschlange|im warteraum)"
        r"|vous êtes (?:actuellement )?dans (?:la|une) (?:file|salle) d.attente"
        r"|(?:usted )?estás? en (?:la|una) (?:cola|fila|sala de espera)|(?:ただいま)?順番待ち"
        r"|您?正在排队|当前访问人数(?:过|较)多",
    ),
    "an error page": (
        r"(?:50[0234] )?(?:service (?:temporarily )?unavailable|bad gateway|gateway time-?out"
        rf"|internal server error)|{_NOT_FOUND}|(?:down for|under) maintenance"
        r"|(?:we.ll|we will) be (?:right back|back (?:soon|shortly))|something went wrong"
        r"|(?:系统|网站)维护中",
        r"error establishing a database connection|(?:you need to|please) enable javascript",
    ),
}
# Enough on their own, anywhere in a few lines that have taken the whole page's place.
_CUES = {
    "a bot challenge": r"not a (?:ro)?bot|captcha"
    r"|(?:request|access|ip)\b.{0,20}\b(?:blocked|denied)"
    r"|being verified|(?:unusual|suspicious|automated) (?:traffic|activity|requests)|人机|验证码",
    "a rate-limit page": r"(?:browsing|going|clicking) too (?:fast|quickly)|too many requests|频繁",
    "a waiting room": r"high (?:volume of traffic|traffic)|let (?:you )?in shortly|virtual queue",
    "a sign-in page": r"session (?:has )?(?:expired|timed out)"
    r"|(?:please|must|need to) (?:log|sign) ?in|请先?登录|登录已?(?:过期|失效)",
    "an error page": r"(?:site|we)\b.{0,20}\b(?:down for|undergoing|under) (?:\w+ )?maintenance"
    r"|(?:we.ll|we will) be (?:right back|back (?:soon|shortly))"
    r"|try again (?:later|in a)|稍[后候]再试|später erneut|réessayer plus tard",
}


def check_title(page: Page) -> None:
    """Refuse a page that calls itself an obstacle and says little else."""
    if _length(page) <= _TERSE and (found := _by_title(page)):
        is_topic = _length(page) > 100 and re.fullmatch(_TOPICS, found[1], re.IGNORECASE)
        if not is_topic:  # Its wording decides.
            raise _error(*found)


def check_wording(page: Page, before: Page | None) -> None:
    """Refuse a short page that speaks like an obstacle, unless it is still the page it was."""
    if _length(page) > LONGEST_OBSTACLE:
        return
    # A headline may quote anything.
    texts = [
        b.text for b in page.blocks if b.region in CONTENT and b.kind != "item" and not b.source
    ]
    found = None
    if before is None:
        if _length(page) <= _TERSE or _by_title(page):
            found = _by_wording(texts if _by_title(page) else texts[:2], whole=True)
    else:
        known = [block.text for block in before.blocks if block.region in CONTENT]
        fresh = [text for text in texts if text not in known]
        shown = {block.text for block in page.blocks if block.region in CONTENT}
        kept = sum(len(text) for text in known if text in shown) / max(1, sum(map(len, known)))
        if kept < 0.4:
            found = _by_wording(fresh, whole=False)
            found = found or (_by_title(page) if page.title != before.title else None)
            if not kept and len(known) > 1 and _length(page) <= _TERSE and page.format == "HTML":
                found = found or _by_cue(fresh)
        elif kept < 0.8 and sum(map(len, fresh)) <= _TERSE / 2:
            found = _by_wording(fresh, whole=True)  # Inside the site's own template.
    if found:
        raise _error(*found)


def is_error_reply(page: Page) -> bool:
    """JSON that holds an error and nothing else."""
    if page.format != "JSON" or len(page.blocks) > 8:
        return False
    keys = {re.split(r"[.\[]", block.location)[0].lower() for block in page.blocks}
    is_error = (
        any(key.startswith("err") for key in keys)
        or (bool(keys & {"message", "msg", "detail"}) and "status" not in keys)
        or {"code", "message"} <= keys
    )
    return is_error and all(map(_ERROR_KEY.fullmatch, keys))


def _by_title(page: Page) -> tuple[str, str] | None:
    heading = next((block.text for block in page.blocks if block.kind == "heading"), "")
    for name in [*re.split(r" [|–—-] ", page.title or ""), heading]:
        for cause, (titles, _) in _CAUSES.items():
            if re.fullmatch(rf"(?:{titles})\W*", name, re.IGNORECASE):
                return cause, name
    return None


def _by_wording(texts: list[str], *, whole: bool) -> tuple[str, str] | None:
    """`whole`: the phrase must end its clause, as well as begin a sentence."""
    start = r"(?:^|[.!?] |[。！，]|^(?:error|message|detail): )"
    end = r"(?= ?[^a-z ]| before | to continue|$)" if whole else ""
    for cause, (_, openings) in _CAUSES.items():
        for text in texts:
            if found := re.search(rf"{start}({openings}){end}", text, re.IGNORECASE):
                return cause, found[1]
    return None


def _by_cue(texts: list[str]) -> tuple[str, str] | None:
    for cause, cues in _CUES.items():
        if found := re.search(cues, " ".join(texts), re.IGNORECASE):
            return cause, found[0]
    return None


def _length(page: Page) -> int:
    return sum(len(block.text) for block in page.blocks[:LONGEST_OBSTACLE])


def _error(cause: str, evidence: str) -> ObstacleError:
    kind = (
        NoSuchPageError if re.fullmatch(rf"(?:{_NOT_FOUND})\W*", evidence, re.I) else ObstacleError
    )
    return kind(f'The site sent {cause} in place of the page ("{evidence}").')
