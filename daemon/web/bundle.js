// Usage: node bundle.js OUTPUT. Writes the page's files as the C++ initialisers that page.cc lists.
import { build } from "esbuild";
import { createHash } from "node:crypto";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { basename, extname } from "node:path";

const contentTypes = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

const { outputFiles } = await build({
  entryPoints: { page: "src/main.tsx" },
  outdir: "/",
  write: false,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome111", "firefox121", "safari16.4"],
  banner: {
    js: "/*! Includes Preact and its signals, under the MIT licence: see licences.txt. */",
  },
});

const licences = ["preact", "@preact/signals", "@preact/signals-core"]
  .map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`)
  .join("\n");

const files = [
  ...outputFiles.map(({ path, text }) => [basename(path), text]),
  ...readdirSync("static").map((name) => [name, readFileSync(`static/${name}`, "utf8")]),
  ["licences.txt", licences],
];

/** The page with its script, style and icon inside, and a policy that allows nothing else. */
function startOfFile() {
  const textOf = (name) => files.find(([other]) => other === name)[1];
  const [script, style] = [textOf("page.js"), textOf("page.css")];
  if (/<!--|<\/(script|style)/i.test(script + style) || licences.includes("-->")) {
    throw new Error("the page has text that would end its element in an exported file");
  }
  const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy =
    `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; img-src data:; ` +
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'";
  const icon = `data:image/svg+xml,${encodeURIComponent(textOf("icon.svg").trim())}`;
  return textOf("index.html")
    .replace("<title>", `<meta http-equiv="Content-Security-Policy" content="${policy}" />\n$&`)
    .replace("icon.svg", () => icon)
    .replace(/<link rel="stylesheet".*/, () => `<style>${style}</style>`)
    .replace(/ src="page.js">/, () => `>${script}`)
    .replace(/<\/body>\s*<\/html>\s*$/, () => `<!-- licences.txt\n\n${licences}-->\n`);
}

function initialiser(path, name, text) {
  const type = `${contentTypes[extname(name)] ?? "text/plain"}; charset=utf-8`;
  return `PageFile{"${path}", "${type}", R"hotframe(${text})hotframe"sv},\n`;
}

const initialisers = [
  ...files.map(([name, text]) => initialiser(name === "index.html" ? "/" : `/${name}`, name, text)),
  initialiser("start-of-file", "index.html", startOfFile()),
];
writeFileSync(process.argv[2], initialisers.join(""));
