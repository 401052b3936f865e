// The view is the address's query string, plus fields starting with "_" that stay out of it.
// It is kept here, since only the browser knows the order in which quick clicks came.
(() => {
  let view = {};
  const set = (id, data) => window.dash_clientside.set_props(id, { data });
  const parse = (query) => Object.fromEntries(new URLSearchParams(query));
  const address = (fields) =>
    "?" + new URLSearchParams(Object.entries(fields).filter(([k, v]) => v && k[0] !== "_"));
  const ask = ({ name, token }) => set({ panel: name, part: "ask" }, { view, token, at: Date.now() });
  // Asking again drops the answer that is on its way, so give it time.
  const waiting = (panel, asked) => asked?.token === panel.token && Date.now() - asked.at < 8000;

  window.dash_clientside = Object.assign(window.dash_clientside || {}, {
    view: {
      // "?a=1" is a whole view; "a=1&b=" changes some fields of the present one.
      change(query) {
        query ??= location.search;
        view = { ...(query[0] === "?" ? { _revision: view._revision } : view), ...parse(query) };
        if (address(view) !== address(parse(location.search))) {
          history.pushState(null, "", address(view));
        }
        return view;
      },

      control(value) {
        const { control, also } = window.dash_clientside.callback_context.triggered_id;
        set("change", `${new URLSearchParams({ [control]: value ?? "" })}&${also}`);
      },

      // Ask again for each panel that read a field which has since changed, unless its parent did.
      redraw(_, drawn, asked) {
        const differ = (fields) => Object.keys(fields).some((k) => fields[k] !== (view[k] ?? ""));
        const stale = drawn.filter((panel) => differ(panel.read));
        drawn.forEach((panel, i) => {
          const onItsWay = waiting(panel, asked[i]) && address(asked[i].view) === address(view);
          if (stale.some(({ name }) => panel.name.startsWith(name + "/"))) return;
          if (stale.includes(panel) && !onItsWay) ask(panel);
        });
      },

      poll(_, drawn, asked) {
        if (!waiting(drawn, asked)) ask(drawn);
      },
    },
  });

  addEventListener("popstate", () => set("change", location.search || "?"));
  addEventListener("click", (event) => {
    const target = event.target.closest("[data-go], a[href^='?']");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    set("change", target.dataset.go ?? target.getAttribute("href"));
  });
})();
