// Files go straight to the API: through a callback they would be read into memory as base64.
// An element with data-upload="ADDRESS" takes clicks and drops, then runs the action data-then.
(() => {
  function answer(zone, fields) {
    window.dash_clientside.view.act(zone.dataset.then, zone.dataset.arg, fields);
  }

  function send(zone, files) {
    if (!files.length) return answer(zone, { problem: "This folder holds no files." });
    const form = new FormData();
    for (const [name, file] of files) form.append("files", file, name);
    const bar = zone.closest(".upload").querySelector("progress");
    const request = new XMLHttpRequest();
    request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
    request.onloadend = () => {
      bar.hidden = true;
      answer(zone, { status: request.status, body: request.responseText });
    };
    Object.assign(bar, { hidden: false, value: 0 });
    request.open("POST", zone.dataset.upload);
    request.send(form);
  }

  async function walk(entry) {
    if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]];
    const reader = entry.createReader();
    const files = [];
    for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
      files.push(...(await Promise.all(batch.map(walk))).flat());
    }
    return files;
  }

  addEventListener("click", (event) => {
    const zone = event.target.closest("button[data-upload]");
    if (!zone) return;
    const input = document.createElement("input");
    Object.assign(input, { type: "file", multiple: true, webkitdirectory: !!zone.dataset.folder });
    input.onchange = () =>
      send(zone, [...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    // Browsers report an empty folder as if the choice had been cancelled.
    if (input.webkitdirectory) {
      input.oncancel = () => answer(zone, { problem: "No folder was chosen, or it holds no files." });
    }
    input.click();
  });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", async (event) => {
    event.preventDefault();
    const zone = event.target.closest(".upload")?.querySelector("[data-upload]");
    const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!zone || !dropped.length) return;
    const files = dropped.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? walk(entry) : [[item.getAsFile().name, item.getAsFile()]];
    });
    try {
      send(zone, (await Promise.all(files)).flat());
    } catch (error) {
      answer(zone, { problem: `The browser could not read these files. ${error.message}` });
    }
  });
})();
