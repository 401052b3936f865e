// A browser reports a refused download without the server's reason, so the page fetches it itself.
addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-fetch]");
  if (!link) return;
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const response = await fetch(link.href);
    if (!response.ok) return window.dash_clientside.view.complain((await response.json()).detail);
    const name = response.headers.get("Content-Disposition").split("filename*=UTF-8''")[1];
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
    URL.revokeObjectURL(href);
  } catch {
    window.dash_clientside.view.complain("The server did not answer. Try the download again.");
  } finally {
    link.ariaBusy = null;
  }
});
