import { render } from "preact";
import { isRemote, signIn } from "./api/client";
import { follow } from "./api/followed";
import { onEvent } from "./api/state";
import { followEvents } from "./api/stream";
import { App } from "./shell/App";
import { dressDocument } from "./shell/preferences";
import "./styles/index.css";
import { listenToKeys } from "./ui/keys";
import { toast } from "./ui/toasts";

dressDocument();
await signIn();
onEvent((event) => event.type === "problem" && toast(event.message, "error"));
followEvents();
follow();
listenToKeys();
render(<App />, document.body);
if (isRemote) void navigator.serviceWorker?.register("/worker.js");
