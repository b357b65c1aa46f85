// Shows a research run as it goes. Its HTML comes from this service's templates; text stays text.
"use strict";

const findings = one("#findings");
let running;
let shown = location.search;

// The service keeps the answer at this address, for Back and for reloading.
function moveTo(address) {
  history.pushState(null, "", address);
  shown = location.search;
  all("input[name=back]").forEach((field) => (field.value = address));
}
addEventListener("popstate", () => location.search !== shown && location.reload());

// What each kind of event takes the place of.
const replaced = { progress: ".progress", text: ".draft, .progress", result: ".draft" };

function show(event) {
  if (event.type === "address") return moveTo(event.address);
  if (event.type in replaced) all(replaced[event.type], findings).forEach((old) => old.remove());
  findings.insertAdjacentHTML("beforeend", event.html);
  htmx.process(findings);
}

async function follow(form, signal) {
  const body = new URLSearchParams(new FormData(form));
  const headers = { "HX-Request": "true" };
  const response = await fetch(form.action, { method: "POST", body, headers, signal });
  if (!response.ok) return toast(await response.text());
  findings.replaceChildren();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    lines.forEach((line) => show(JSON.parse(line)));
  }
}

one(".question").addEventListener("submit", async (event) => {
  event.preventDefault();
  running?.abort();
  const { signal } = (running = new AbortController());
  findings.ariaBusy = "true";
  await follow(event.target, signal).catch(() => signal.aborted || toast());
  if (!signal.aborted) findings.ariaBusy = "false";
});
