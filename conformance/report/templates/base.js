"use strict";
{
  const root = document.documentElement;
  const toggle = document.getElementById("theme");
  // Browsers refuse storage to some local files and sandboxed artifacts.
  const storage = (use) => { try { return use(localStorage); } catch { return null; } };
  root.dataset.theme = storage((store) => store.getItem("conformance-theme")) ?? "";
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    storage((store) => store.setItem("conformance-theme", root.dataset.theme));
  });

  // A button with `data-copy` copies the <pre> of the `.script` around it.
  document.addEventListener("click", async (event) => {
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const source = button.closest(".script").querySelector("pre");
    let copied = true;
    try {
      await navigator.clipboard.writeText(source.textContent);
    } catch {
      // There is no clipboard API on plain http.
      getSelection().selectAllChildren(source);
      copied = document.execCommand("copy");
    }
    button.dataset.label ??= button.textContent;
    button.textContent = copied ? "Copied" : "Selected: press Ctrl+C";
    setTimeout(() => { button.textContent = button.dataset.label; }, 2000);
  });

  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details[data-print]:not([open])")];
    for (const details of opened) details.open = true;
  });
  addEventListener("afterprint", () => { for (const details of opened) details.open = false; });
}
