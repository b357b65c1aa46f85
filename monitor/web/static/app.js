// Keys, and the few things that HTML does not do by itself. Reading and forms work without this.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

let toastTimer;
function toast(message) {
  one("#toast").textContent = message || one("#toast").dataset.offline;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (one("#toast").textContent = ""), 8000);
}
document.addEventListener("htmx:responseError", (event) => toast(event.detail.xhr.responseText));
document.addEventListener("htmx:sendError", () => toast());

function moveRow(row, step) {
  const rows = all("[data-row]").filter((candidate) => candidate.checkVisibility());
  const next = row
    ? rows[rows.indexOf(row) + step]
    : rows.find((candidate) => candidate.getBoundingClientRect().top >= 0);
  next?.focus();
}

function targetOf(key, row) {
  if (key === "v") return (row && (one(":is(.detail, .headlines) a.out", row) || one("a.out", row))) || one(".origin a.out");
  const inRow = row && all("[data-row-key]", row).find((e) => e.dataset.rowKey === key);
  return inRow || all("[data-key]").find((element) => element.dataset.key === key);
}

function goToField(field) {
  field.closest("details")?.setAttribute("open", "");
  field.focus();
}

let prefix = "";
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox], [type=radio]), textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    // In a form with several buttons, Enter presses the one that belongs to the field.
    const button = event.target.matches("input") && event.target.closest("[data-enter]")?.dataset.enter;
    if (event.key === "Enter" && button) {
      event.preventDefault();
      document.getElementById(button).click();
    }
    return;
  }
  const row = event.target.closest("[data-row]");
  const key = event.key === "Enter" && event.target === row ? "o" : prefix + event.key;
  prefix = key === "g" ? "g " : "";
  if (key === "j" || key === "k") return moveRow(row, key === "j" ? 1 : -1);
  const target = targetOf(key, row);
  if (!target) return;
  event.preventDefault();
  if (target.matches("input, textarea")) goToField(target);
  else target.click();
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-ticks-all]")) {
    all("input[name=ids]", target.form).forEach((box) => (box.checked = target.checked));
  }
  // With one left out, the choice is no longer "all".
  if (target.matches("[name=ids], [data-ticks-all]") && !target.checked) {
    all("[data-ticks-all]", target.form).forEach((box) => (box.checked = false));
  }
});

// A link to a point opens its redline too.
const openPoint = () => one(".points li:target > details")?.setAttribute("open", "");
addEventListener("hashchange", openPoint);
addEventListener("load", openPoint);

// Until the reader chooses channels, the ticks show those that the tags would tell.
document.addEventListener("input", ({ target }) => {
  const { follows_tags: follows, ticked_for: tickedFor } = target.form?.elements ?? {};
  if (target.name === "notify") follows?.remove();
  if (target.name !== "tags" || !follows) return;
  tickedFor.value = target.value;
  const tags = target.value.split(/[,，、]/).map((tag) => tag.trim());
  for (const box of all("input[name=notify]", target.form)) {
    box.checked = !box.dataset.tags || box.dataset.tags.split(",").some((tag) => tags.includes(tag));
  }
});

// The service hangs up on too large a request, which a browser may show as a network error.
document.addEventListener("input", ({ target }) => {
  if (!target.dataset.mostBytes) return;
  const sent = target.files?.[0] ?? new Blob([target.value.replaceAll("\n", "\r\n")]);
  target.setCustomValidity(sent.size > target.dataset.mostBytes ? target.dataset.tooLarge : "");
});

// The browser then refuses a period that ends before it begins, and the dates stay as typed.
document.addEventListener("input", ({ target }) => {
  const { since, until } = target.form?.elements ?? {};
  if (since?.type === "date" && until) until.min = since.value;
});

// A problem links to its field, which may be folded away.
document.addEventListener("click", (event) => {
  const field = event.target.matches("a[href^='#field-']") && one(event.target.hash);
  if (!field) return;
  event.preventDefault();
  goToField(field);
});

// A review that was typed and not saved, or that was refused, is not left without a question.
addEventListener("beforeunload", (event) => {
  const isTyped = all("#review-note, #review-owner").some((box) => box.value !== box.defaultValue);
  if (isTyped || one("#review [role=alert]")) event.preventDefault();
});

// Coming back from a change, the browser's copy of the inbox would still show it as unread.
addEventListener("pageshow", (event) => event.persisted && one(".story") && location.reload());
