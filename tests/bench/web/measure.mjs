// Usage: node measure.mjs SETUP. Times the pages that tests/bench/web_page.py names, and prints JSON.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, dirname, extname, join } from "node:path";
import { launch, requireFromPage } from "../../e2e/web/browsers.mjs";

const setup = JSON.parse(process.argv[2]);
const ROW_HEIGHT = 19;
const PATIENCE_MS = 30_000;

/** Serves speedscope's release, and the profile as profile.json. */
async function serveSpeedscope() {
  const release = join(dirname(requireFromPage.resolve("speedscope/package.json")), "dist/release");
  const profile = readFileSync(setup.speedscopeFile);
  const types = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
  const server = createServer(({ url }, response) => {
    response.setHeader("Content-Type", types[extname(url)] ?? "application/octet-stream");
    response.end(url === "/profile.json" ? profile : readFileSync(join(release, basename(url))));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const origin = `http://127.0.0.1:${server.address().port}`;
  return `${origin}/index.html#profileURL=${encodeURIComponent(`${origin}/profile.json`)}`;
}

/** Runs in both pages: notes the end of the first frame in which a function's name is drawn. */
function watchFirstLabel() {
  const { prototype } = CanvasRenderingContext2D;
  const { fillText } = prototype;
  window.firstDrawn = new Promise((resolve) => {
    prototype.fillText = function (text, ...place) {
      if (/many_stacks|handleStep|usleep/.test(text)) {
        prototype.fillText = fillText;
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      }
      fillText.call(this, text, ...place);
    };
  });
}

/** Clicks boxes and resets. Each time runs from the event until the canvas's pixels can be read. */
async function timeZooms([rowHeight, rows]) {
  const scroller = document.querySelector(".flame-scroller");
  const context = document.querySelector("canvas").getContext("2d");
  const { left, top, width } = scroller.getBoundingClientRect();
  const times = [];
  const time = async (event) => {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 30)));
    const [before, start] = [location.hash, performance.now()];
    scroller.dispatchEvent(event);
    // The page renders in microtasks, and one render may lead to another.
    for (let turn = 0; turn < 20; turn++) {
      await null;
    }
    context.getImageData(0, 0, 1, 1);
    scroller.getBoundingClientRect();
    const took = performance.now() - start;
    const chosen = new URLSearchParams(location.hash.slice(1)).get("function") ?? "all";
    if (context.canvas.dataset.zoomed !== chosen) {
      throw new Error("the zoom was not drawn in the time that was measured");
    }
    if (location.hash !== before) {
      times.push(took);
    }
  };
  for (let click = 0; click < 25; click++) {
    const clientX = left + width * ((click * 0.618) % 1);
    await time(
      new MouseEvent("click", { clientX, clientY: top + (1.5 + (click % rows)) * rowHeight }),
    );
    await time(new KeyboardEvent("keydown", { key: "Escape" }));
  }
  return times;
}

const browser = await launch("chromium", setup.chromium);

async function inPage(url, then) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watchFirstLabel);
  await page.goto(url, { waitUntil: "commit" });
  const patience = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const drawn = await Promise.race([page.evaluate(() => window.firstDrawn), patience]);
  console.error(
    `drawn after ${drawn?.toFixed() ?? `more than ${PATIENCE_MS}`} ms: ${url.slice(-24)}`,
  );
  const result = then ? await then(page) : drawn;
  await page.close();
  return result;
}

const speedscope = await serveSpeedscope();
const pages = {
  "hotframe, from a daemon": `${setup.daemonUrl}#view=flame&since=30d`,
  "hotframe, from a pprof file": `${setup.fileUrl}#view=flame`,
  speedscope,
};

const zooms = {};
// Below its first row, the inverted graph of this profile has no box that is wide enough to click.
for (const [name, graph, rows] of [
  ["top down", "", 8],
  ["inverted", "inverted", 1],
]) {
  zooms[name] = await inPage(`${setup.fileUrl}#view=flame&graph=${graph}`, async (page) => {
    await page.waitForLoadState("networkidle");
    return page.evaluate(timeZooms, [ROW_HEIGHT, rows]);
  });
}

const first = {};
for (const [name, url] of Object.entries(pages)) {
  first[name] = [];
  // Without a GPU speedscope takes long enough for one run to tell.
  for (let run = 0; run < (url === speedscope ? 1 : setup.runs); run++) {
    first[name].push(await inPage(url));
  }
}
const versions = {
  Chromium: browser.version(),
  speedscope: requireFromPage("speedscope/package.json").version,
};
await browser.close();
process.stdout.write(JSON.stringify({ first, zooms, versions }), () => process.exit());
