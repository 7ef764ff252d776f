// Sorts, filters and expands the report's table, and paints each map as it comes into view.

function paintMap(canvas) {
  const image = new ImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(image.data.buffer);
  decodeBase64(canvas.dataset.shades).forEach((shade, i) => (pixels[i] = palette[shade]));
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** Each file is a tbody of its own, so its channels move with it. Files with no value go last. */
function sortFiles(table, heading) {
  const isText = heading.classList.contains("text");
  const direction = toggleSort(heading, true);
  const collator = new Intl.Collator(undefined, { numeric: true });
  const keyed = [...table.tBodies].map((body) => {
    const { dataset, textContent } = body.rows[0].cells[heading.cellIndex];
    return { body, key: isText ? (dataset.path ?? textContent) : Number(dataset.key) };
  });
  const compare = (a, b) =>
    isText ? direction * collator.compare(a, b) : Number.isNaN(a) - Number.isNaN(b) || direction * (a - b);
  for (const { body } of keyed.sort((a, b) => compare(a.key, b.key))) table.append(body);
}

function expandChannels(button) {
  const expand = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", expand);
  for (const row of button.closest("tbody").querySelectorAll(".channel")) row.hidden = !expand;
}

function connectTable(table) {
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        paintMap(target);
      }
    },
    { rootMargin: "2000px" },
  );
  // The first are painted at once, so that a printed report has them too.
  table.querySelectorAll("canvas").forEach((canvas, i) => (i < 200 ? paintMap(canvas) : watcher.observe(canvas)));

  table.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.matches(".expand")) expandChannels(button);
    else if (button) sortFiles(table, button.parentElement);
  });
  element("search").addEventListener("input", () => {
    const wanted = element("search").value.toLowerCase();
    for (const body of table.tBodies) body.hidden = !body.rows[0].cells[0].dataset.path.toLowerCase().includes(wanted);
  });
}

followTheme();
if (element("files")) connectTable(element("files"));
