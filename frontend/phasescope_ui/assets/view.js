// The view is the address's query string, plus fields starting with "_" that stay out of it.
// It is kept here, since only the browser knows the order in which quick clicks came.
(() => {
  const POLL_MS = 400;
  const RETRY_MS = 2000;
  const PATIENCE_MS = 20000;
  const gestures = [];
  let [view, drawn, waiting, behind, timer] = [{}, {}, false, false, 0];

  const set = (id, data) => window.dash_clientside.set_props(id, { data });
  const parse = (query) => Object.fromEntries(new URLSearchParams(query));
  const address = (fields) =>
    "?" + new URLSearchParams(Object.entries(fields).filter(([k, v]) => v && k[0] !== "_"));

  // "?a=1" is a whole view; "a=1&b=" changes some fields of the present one.
  function merge(query) {
    view = { ...(query[0] === "?" ? { _revision: `${Math.random()}` } : view), ...parse(query) };
    if (address(view) !== address(parse(location.search))) history.pushState(null, "", address(view));
    set("view", view);
  }

  // One question at a time, so that answers cannot overtake each other.
  function ask(poll = false) {
    if (waiting) return void (behind = true);
    [waiting, behind] = [true, false];
    clearTimeout(timer);
    timer = setTimeout(() => {
      // A late answer may still redraw panels, so their records can no longer be trusted.
      drawn = {};
      askAgain(0);
    }, PATIENCE_MS);
    set("question", { view, drawn, poll, gesture: gestures.shift() });
  }

  function askAgain(delay) {
    document.body.classList.add("unanswered");
    waiting = false;
    clearTimeout(timer);
    timer = setTimeout(ask, delay, true);
  }

  function release() {
    for (const button of document.querySelectorAll("[data-act]")) button.ariaBusy = null;
  }

  function complain(message) {
    const notice = {
      action: "show",
      id: `${performance.now()}`,
      message,
      color: "red",
      autoClose: 15000,
      closeButtonProps: { "aria-label": "Dismiss" },
    };
    window.dash_clientside.set_props("notices", { sendNotifications: [notice] });
  }

  function actionLost() {
    complain("The server did not answer, so this may not have been done. Try it again.");
    release();
  }

  // Dash has no hook for a callback that fails: it logs that, and leaves the page waiting.
  const send = window.fetch;
  window.fetch = async (url, request) => {
    if (!`${url}`.includes("_dash-update-component")) return send(url, request);
    const response = await send(url, request).catch(() => null);
    if (response?.ok) return response;
    // Access that this page had is gone, and the gate's own page says why.
    if ([401, 404].includes(response?.status) && drawn.page) location.reload();
    else if (JSON.parse(request.body).output === "answer.data") askAgain(RETRY_MS);
    else actionLost();
    return new Response(null, { status: 204 });
  };

  function change(query) {
    query ??= location.search || "?";
    if (query[0] === "?" && view._revision) window.dash_clientside.set_props("dialog", { opened: false });
    merge(query);
    ask();
  }

  // Dash ignores a value that has not changed, so each event carries its time.
  function act(action, arg, fields) {
    set("event", { action, arg, fields, at: performance.now() });
  }

  // A button is read from the page at once: a redraw may replace it before Dash would look.
  function press(button) {
    const plot = button.closest("figure")?.querySelector(".js-plotly-plot");
    const form = Object.fromEntries(new FormData(button.form ?? undefined));
    const fields = plot ? structuredClone({ data: plot.data, layout: plot.layout }) : form;
    button.ariaBusy = "true";
    act(button.dataset.act, button.dataset.arg, { ...fields, pressed: button.textContent });
  }

  window.dash_clientside = Object.assign(window.dash_clientside || {}, {
    view: {
      act,
      change,
      complain,
      acting(running) {
        if (!running) release();
      },
      control(value) {
        const { control, also } = window.dash_clientside.callback_context.triggered_id;
        change(`${new URLSearchParams({ [control]: value ?? "" })}&${also}`);
      },
      gesture() {
        const { triggered, triggered_id: id } = window.dash_clientside.callback_context;
        if (!id?.action || !triggered[0].value) return;
        gestures.push({ ...id, fields: triggered[0].value });
        ask();
      },
      // A map lists in `meta.zoomable` what each of its axes shows.
      zoom(moved, figure) {
        const fields = new URLSearchParams();
        for (const [axis, content] of Object.entries(figure?.layout.meta?.zoomable ?? {})) {
          const ends = [0, 1].map((end) => moved?.[`${axis}axis.range[${end}]`]);
          if (ends.every(Number.isFinite)) fields.set(`${axis}zoom`, [content, ...ends].join("~"));
          if (moved?.[`${axis}axis.autorange`]) fields.set(`${axis}zoom`, "");
        }
        if (`${fields}`) change(`${fields}`);
      },
      answered(answer) {
        document.body.classList.remove("unanswered");
        clearTimeout(timer);
        [waiting, drawn] = [false, answer.drawn];
        if (answer.change) merge(answer.change);
        if (behind || gestures.length) timer = setTimeout(ask);
        else if (answer.busy) timer = setTimeout(ask, POLL_MS, true);
      },
    },
  });

  new MutationObserver(() => {
    const shown = document.querySelector(".canvas [data-map]")?.dataset.map;
    for (const item of document.querySelectorAll(".rail [data-map]")) {
      const pressed = `${item.dataset.map === shown}`;
      if (item.ariaPressed === pressed) continue;
      item.ariaPressed = pressed;
      if (pressed === "true") item.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["data-map"] });

  addEventListener("popstate", () => change());
  addEventListener("click", (event) => {
    const button = event.target.closest("[data-act]");
    if (button && !button.ariaBusy) press(button);
    const target = event.target.closest("[data-go], a[href^='?']");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    change(target.dataset.go ?? target.getAttribute("href"));
  });
})();
