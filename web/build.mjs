// Bundles the panel into the Python package. `--watch` rebuilds on each edit.
import { rmSync } from "node:fs";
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

rmSync(options.outdir, { recursive: true, force: true });
if (process.argv.includes("--watch")) await (await context(options)).watch();
else await build(options);
