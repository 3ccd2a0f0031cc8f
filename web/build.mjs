// Bundles the panel into the Python package. `--watch` rebuilds on each edit.
import { readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { build, context } from "esbuild";

const options = {
  entryPoints: ["src/main.tsx", "src/index.html", "src/icon.svg"],
  outdir: "../src/jarvis/daemon/panel",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  charset: "utf8",
  target: ["chrome123", "firefox125", "safari17.5"],
  logLevel: "warning",
};

if (process.argv.includes("--watch")) await (await context(options)).watch();
else {
  // Old chunks go only afterwards, so a failed build leaves the panel as it was.
  const { metafile } = await build({ ...options, metafile: true });
  const built = Object.keys(metafile.outputs).map((path) => basename(path));
  for (const name of readdirSync(options.outdir)) if (!built.includes(name)) rmSync(`${options.outdir}/${name}`);
}
