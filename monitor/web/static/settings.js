// Comforts of the settings pages, whose forms also work without this.
"use strict";

document.addEventListener("click", (event) => {
  const question = event.target.dataset.ask;
  if (question && !confirm(question)) event.preventDefault();
});

// An empty field shows what the chosen provider would put there.
const defaults = JSON.parse(one("[data-defaults]")?.dataset.defaults ?? "null");
function showDefaults() {
  for (const key of ["base_url", "model", "max_token_limit"]) {
    const field = one(`#field-${key}`);
    field.dataset.example ??= field.placeholder;
    field.placeholder = defaults[one("#field-preset").value]?.[key] ?? field.dataset.example;
  }
}
if (defaults) {
  one("#field-preset").addEventListener("change", showDefaults);
  showDefaults();
}
