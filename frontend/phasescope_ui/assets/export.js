// Only the browser can render a Plotly figure. The report embeds this file too.
addEventListener("click", async (event) => {
  const button = event.target.closest("[data-image]");
  if (!button) return;
  const figure = button.closest("figure");
  const plot = figure.querySelector(".js-plotly-plot");
  // The large map shrinks to a column of a paper, at the same font size.
  const [width, height] = figure.matches(".fill") ? [440, 340] : [plot.offsetWidth, plot.offsetHeight];
  const svg = await Plotly.toImage(plot, { format: "svg", width, height, imageDataOnly: true });
  // A heat map is a bitmap inside the SVG, whose cells must stay sharp when it is enlarged.
  const sharp = svg.replace("<defs", "<style>image { image-rendering: pixelated !important }</style><defs");
  let href = `data:image/svg+xml,${encodeURIComponent(sharp)}`;
  if (button.dataset.image === "png") {
    const image = Object.assign(new Image(), { src: href });
    const canvas = Object.assign(document.createElement("canvas"), { width: 4 * width, height: 4 * height });
    await image.decode();
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL();
  }
  const download = `${button.dataset.name}.${button.dataset.image}`;
  Object.assign(document.createElement("a"), { href, download }).click();
});
