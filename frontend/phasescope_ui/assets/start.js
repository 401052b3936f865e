// Plotly makes an Error as it loads, and for that one stack trace Chromium parses it all again.
(() => {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = undefined;
  addEventListener("DOMContentLoaded", () => (Error.stackTraceLimit = limit));
})();
