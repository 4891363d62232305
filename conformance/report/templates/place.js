// Keeps the reader's place. A link takes the focus with it. Back, Forward and a reload return to the same scroll
// position and the same focus, with the same rows open.
//
// `draw` makes the page show what its address says, and returns the element that the address names, if any.
// `entrance` says which part of that element takes the focus.
function followAddress(draw = () => document.getElementById(location.hash.slice(1)), entrance = (goal) => goal) {
  const FOLDS = "details, [aria-expanded]";
  const STOPS = "a[href], summary, button, input, select";
  const all = (selector) => [...document.querySelectorAll(selector)];
  const isOpen = (fold) => fold.open ?? fold.ariaExpanded === "true";
  const places = new Map();
  let entry = null;

  // Browsers refuse storage to some local files. A place then lasts only as long as the page.
  function stored(use) {
    try { return use(sessionStorage); } catch { return null; }
  }

  function leave() {
    if (entry === null) return;
    const place = { open: all(FOLDS).map(isOpen), focus: all(STOPS).indexOf(document.activeElement), top: scrollY };
    places.set(entry, place);
    stored((store) => store.setItem(entry, JSON.stringify(place)));
    entry = null;
  }

  function restore({ open, focus, top }) {
    all(FOLDS).forEach((fold, number) => {
      if (isOpen(fold) === open[number]) return;
      if (fold.matches("details")) fold.open = open[number]; else fold.click();
    });
    all(STOPS)[focus]?.focus({ preventScroll: true });
    scrollTo(0, top);
  }

  function reveal(goal) {
    for (let fold = goal.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    const part = entrance(goal);
    const stop = part.querySelector(":scope > :is(summary, h2, header)") ?? part;
    if (stop.tabIndex < 0) stop.tabIndex = -1;
    stop.focus({ preventScroll: true });
    goal.scrollIntoView();
    stop.scrollIntoView({ block: "nearest" });
  }

  function arrive() {
    leave();
    if (!history.state?.entry) history.replaceState({ entry: `conformance-place-${Math.random()}` }, "");
    const { entry: key } = history.state;
    const goal = draw();
    const place = places.get(key) ?? stored((store) => JSON.parse(store.getItem(key)));
    // A later run may have replaced the page under the same address.
    if (place?.open.length === all(FOLDS).length) restore(place); else if (goal) reveal(goal);
    entry = key;
  }

  history.scrollRestoration = "manual";
  addEventListener("hashchange", arrive);
  addEventListener("pagehide", leave);
  addEventListener("pageshow", (event) => event.persisted && arrive());
  arrive();

  // Goes to another address of this page.
  return (hash) => {
    if (hash !== location.hash) {
      leave();
      location.hash = hash;
      return;
    }
    const goal = draw();
    if (goal) reveal(goal);
  };
}

// A click with a modifier key opens the link elsewhere, and is left to the browser.
function onLinkInPage(follow) {
  addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    follow(link);
  });
}
