// Bundles the panel into the Python package. `--watch` rebuilds on each edit.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { initWasm, Resvg } from "@resvg/resvg-wasm";
import { build, context } from "esbuild";

const options = {
  entryPoints: ["src/main.tsx", "src/index.html", "src/icon.svg", "src/app/worker.ts", "src/app/app.webmanifest"],
  entryNames: "[name]",
  outdir: "../src/jarvis/daemon/panel",
  loader: { ".html": "copy", ".svg": "copy", ".webmanifest": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  charset: "utf8",
  target: ["chrome123", "firefox125", "safari17.5"],
  logLevel: "warning",
};

// A launcher cuts its own shape out of the full icon.
const svg = readFileSync("src/icon.svg", "utf8");
const icons = {
  "icon-192.png": [svg, 192],
  "icon-512.png": [svg, 512],
  "icon-full.png": [svg.replace(/ rx="\d+"/, ""), 512],
};
await initWasm(readFileSync(new URL(import.meta.resolve("@resvg/resvg-wasm/index_bg.wasm"))));
mkdirSync(options.outdir, { recursive: true });
for (const [name, [source, value]] of Object.entries(icons)) {
  writeFileSync(`${options.outdir}/${name}`, new Resvg(source, { fitTo: { mode: "width", value } }).render().asPng());
}

if (process.argv.includes("--watch")) await (await context(options)).watch();
else {
  // Old chunks go only afterwards, so a failed build leaves the panel as it was.
  const { metafile } = await build({ ...options, metafile: true });
  const built = Object.keys({ ...metafile.outputs, ...icons }).map((path) => basename(path));
  for (const name of readdirSync(options.outdir)) if (!built.includes(name)) rmSync(`${options.outdir}/${name}`);
}
