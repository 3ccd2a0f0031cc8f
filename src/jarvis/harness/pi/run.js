// Loaded into pi for one run. pi asks about nothing by itself, so this puts each tool call to Jarvis.
import { existsSync, readFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, resolve } from "node:path";
import { createBashToolDefinition } from "@earendil-works/pi-coding-agent";

const FILE_TOOLS = ["read", "edit", "write", "grep", "find", "ls"];

export default function (pi) {
  const run = JSON.parse(readFileSync(process.env.JARVIS_PI_RUN, "utf8"));
  if (run.shell) {
    pi.registerTool(createBashToolDefinition(process.cwd(), { shellPath: run.shell }));
  }
  for (const [name, server] of Object.entries(run.servers)) {
    pi.registerMcpServer(name, { ...server, exposure: "direct" });
  }

  pi.on("tool_call", async (event, context) => {
    if (FILE_TOOLS.includes(event.toolName)) {
      // pi tries other spellings of a path that is missing, so it gets exactly the path that Jarvis is asked about.
      const path = String(event.input.path || ".").replace(/^@/, "").replace(/^~(?=\/|$)/, homedir());
      event.input.path = resolve(context.cwd, path);
      if (event.toolName !== "write" && !existsSync(event.input.path)) {
        return { block: true, reason: `There is no ${event.input.path}.` };
      }
    }
    if (event.toolName === "read" && run.shell && dirname(event.input.path) === tmpdir()) {
      return; // a long output that pi saved, in a folder that is private to this run
    }
    const call = { id: event.toolCallId, tool: event.toolName, input: event.input };
    if (!(await context.ui.confirm("jarvis", JSON.stringify(call)))) {
      return { block: true, reason: "This run may not do that." };
    }
  });
}
