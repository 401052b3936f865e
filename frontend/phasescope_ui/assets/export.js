// Only the browser can render a Plotly figure. The report embeds this file too.
addEventListener("click", (event) => {
  const button = event.target.closest("[data-image]");
  if (!button) return;
  const plot = button.closest("figure").querySelector(".js-plotly-plot");
  const { image: format, name: filename } = button.dataset;
  // A column of a paper at the same font size; four times the pixels gives over 300 dpi.
  const size = { width: Math.min(plot.offsetWidth, 440), height: Math.min(plot.offsetHeight, 340) };
  Plotly.downloadImage(plot, { format, filename, ...size, scale: format === "png" ? 4 : 1 });
});
