// Renders the view that the URL fragment selects, for the screen or for printing.

function initTheme() {
  const root = document.documentElement;
  const darkQuery = matchMedia("(prefers-color-scheme: dark)");
  const setTheme = (/** @type {boolean} */ isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    setText("theme", isDark ? "Light theme" : "Dark theme");
  };
  setTheme(darkQuery.matches);
  darkQuery.addEventListener("change", () => setTheme(darkQuery.matches));
  getElement("theme").onclick = () => setTheme(root.dataset.theme !== "dark");
}

function initPage() {
  initTheme();
  const countsPath = truncateMiddle(new Map(report.parameters).get("Counts") ?? "", 60);
  const method = report.method === "reference" ? "against a saved cohort" : `${report.method} method`;
  setText("subtitle", [countsPath, formatCount(samples.length, "sample"), method, report.version].join(" \u00b7 "));
  document.title = `Outlier report: ${countsPath}`;

  /** @type {Record<string, View>} */
  const views = { samples: initOverview(), sample: initSampleView(), calls: new CallsView(), run: initRunView() };
  const homeView = samples.length === 1 ? "sample" : "samples";
  getElementAs("samples-tab", HTMLAnchorElement).href = `#${homeView}`;
  if (homeView === "sample") setText("samples-tab", "Sample");
  let width = document.body.clientWidth;
  const renderIfResized = () => {
    if (!isPrinting() && width !== (width = document.body.clientWidth)) renderViews();
  };
  const renderViews = () => {
    // A printout contains the open sample and the methods, or else the whole study.
    const printedViews = route.view === "sample" ? ["sample", "run"] : [homeView, "run", "calls"];
    const visibleViews = isPrinting() ? printedViews : [route.view];
    for (const name of Object.keys(views)) getElement(`${name}-view`).hidden = !visibleViews.includes(name);
    for (const name of visibleViews) views[name].render();
    renderIfResized(); // Rendering can add a scroll bar, which changes the width.
  };

  // The browser would restore the scroll offset before the view is rendered, so it is stored by history entry id.
  history.scrollRestoration = "manual";
  /** @type {Map<number, number>} */
  const scrollOffsets = new Map();
  let entryId = 0;
  const applyRoute = () => {
    scrollOffsets.set(entryId, scrollY);
    // Each tab links to the most recent parameters of its view.
    if (route.view && route.view !== "sample")
      getElementAs(`${route.view}-tab`, HTMLAnchorElement).hash = `${route.view}?${route.parameters}`;
    entryId = history.state ?? performance.timeOrigin + performance.now();
    history.replaceState(entryId, "");
    route.parseFragment();
    if (!Object.hasOwn(views, route.view)) route.view = homeView;
    for (const name of ["samples", "calls", "run"])
      getElement(`${name}-tab`).setAttribute("aria-current", String(name.startsWith(route.view)));
    renderViews();
    scrollTo(0, scrollOffsets.get(entryId) ?? 0);
  };
  applyRoute();
  addEventListener("hashchange", () => {
    applyRoute();
    // Keyboard focus moves to the new view unless it is on a link that is still visible.
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && focused.offsetParent && focused.matches("a")) return;
    getElement(`${route.view}-view`).focus({ preventScroll: true });
  });
  addEventListener("resize", renderIfResized);
  let offsetBeforePrinting = 0;
  addEventListener("beforeprint", () => {
    offsetBeforePrinting = scrollY;
    document.documentElement.classList.add("printing");
    renderViews();
  });
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("printing");
    renderViews();
    scrollTo(0, offsetBeforePrinting);
  });
}

initPage();
